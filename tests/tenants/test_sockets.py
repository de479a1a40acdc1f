import asyncio

from asgiref.testing import ApplicationCommunicator

from tenants.sockets import ProjectSocket


class Narrow(ProjectSocket):
    max_open = 1
    channel_layer_alias = "none"


def test_past_the_limit_a_socket_is_told_why_and_a_closed_one_makes_room(project, make_project):
    async def connect(to):
        names = {"org": to.org, "project": to.slug}
        scope = {"type": "websocket", "url_route": {"kwargs": names}, "headers": [(b"x-api-key", to.key.encode())]}
        socket = ApplicationCommunicator(Narrow.as_asgi(), scope)
        await socket.send_input({"type": "websocket.connect"})
        assert (await socket.receive_output(30))["type"] == "websocket.accept"
        return socket

    async def scenario(other):
        first, refused = await connect(project), await connect(project)
        closing = await refused.receive_output(30)
        assert (closing["code"], closing["reason"]) == (1013, "This project has its limit of 1 sockets open.")
        assert await (await connect(other)).receive_nothing()
        await first.send_input({"type": "websocket.disconnect", "code": 1000})
        await first.wait(30)
        assert await (await connect(project)).receive_nothing()

    asyncio.run(scenario(make_project()))
