"""What is going wrong in an agent's runs, found by rule."""
