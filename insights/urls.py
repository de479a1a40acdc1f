from importlib import import_module
from importlib.util import find_spec

_packages = [f"insights.{name}" for name in ("graphs", "forecast", "findings", "status")]
_modules = [import_module(f"{name}.urls") for name in _packages if find_spec(name) and find_spec(f"{name}.urls")]

project_patterns = [pattern for module in _modules for pattern in getattr(module, "project_patterns", [])]
urlpatterns = [pattern for module in _modules for pattern in getattr(module, "urlpatterns", [])]
socket_patterns = [pattern for module in _modules for pattern in getattr(module, "socket_patterns", [])]
