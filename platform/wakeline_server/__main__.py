from wakeline_server.cli import main

main()
