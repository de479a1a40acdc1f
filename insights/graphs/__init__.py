from insights.graphs.declarations import declare

__all__ = ["declare"]
