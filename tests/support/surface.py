"""The public surface as lines of text, one for each thing that a program can rely on."""

import dataclasses
import enum
import inspect
from importlib import import_module

import typer

from .mcp_servers import over_stdio
from .programs import ROOT

MODULES = (
    "backend",
    "backend.agents.context_memory_agent",
    "backend.agents.conversation_memory_manager",
    "backend.agents.course_generation.branching",
    "backend.agents.tool_selector",
    "backend.agents.tutor",
    "backend.cli",
    "backend.errors",
    "backend.integrations.context_service",
    "backend.integrations.http",
    "backend.integrations.openai_agents",
    "backend.reports",
    "backend.shared.memory",
    "scripts.mcp_server",
)
# The methods of these are for the package's own use, apart from those named here.
_PUBLIC_METHODS = {"Course": {"load", "from_dict", "to_dict", "json_schema"}, "Message": set()}


def _exported():
    for module_name in MODULES:
        module = import_module(module_name)
        for name in module.__all__:
            yield f"{module_name}.{name}", getattr(module, name)


def python_lines():
    for path, thing in _exported():
        yield from _describe(path, thing)


def public_calls():
    """Every public function, class and method, after its dotted path."""
    for path, thing in _exported():
        yield path, thing
        if inspect.isclass(thing):
            yield from _methods(path, thing)


def _describe(path, thing):
    yield path
    if not inspect.isclass(thing):
        yield from _parameters(path, thing)
    elif issubclass(thing, enum.Enum):
        yield from (f"{path}.{member.name} = {member.value!r}" for member in thing)
    else:
        yield from _members(path, thing)


def _members(path, kind):
    if dataclasses.is_dataclass(kind):
        yield from (f"{path} field {number}: {field.name}" for number, field in enumerate(dataclasses.fields(kind)))
    elif hasattr(kind, "model_fields"):
        yield from (f"{path} field: {name}" for name in kind.model_fields)
    elif inspect.isfunction(kind.__init__):
        yield from _parameters(path, kind)
    for method_path, method in _methods(path, kind):
        yield from _describe(method_path, method)


def _methods(path, kind):
    for name, method in inspect.getmembers(kind, inspect.isroutine):
        is_ours = (getattr(method, "__module__", None) or "").startswith("backend")
        if is_ours and not name.startswith("_") and name in _PUBLIC_METHODS.get(kind.__name__, {name}):
            yield f"{path}.{name}", method


def _parameters(path, function):
    if inspect.iscoroutinefunction(function):
        yield f"{path} is async"
    for number, parameter in enumerate(inspect.signature(function).parameters.values()):
        place = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"argument {number}"
        default = "" if parameter.default is parameter.empty else f" = {parameter.default!r}"
        yield f"{path} {place}: {parameter.name}{default}"


def command_lines(app):
    return _command("studymate", typer.main.get_command(app))


def _command(path, command):
    yield path
    for parameter in command.params:
        spelling = "/".join([*parameter.opts, *parameter.secondary_opts])
        usage = "required" if parameter.required else f"default {parameter.default!r}"
        yield f"{path} {parameter.param_type_name}: {spelling}, {usage}"
    for name, subcommand in getattr(command, "commands", {}).items():
        yield from _command(f"{path} {name}", subcommand)


async def mcp_lines(database_url):
    course = ROOT / "examples" / "fractions.yaml"
    async with over_stdio("--course", course, settings={"DATABASE_URL": database_url}) as client:
        tools = (await client.list_tools()).tools
    return [line for tool in tools for line in _tool(tool)]


def _tool(tool):
    path = f"mcp {tool.name}"
    yield path
    for name, schema in tool.input_schema["properties"].items():
        usage = "required" if name in tool.input_schema.get("required", ()) else f"default {schema.get('default')!r}"
        yield f"{path} takes: {name}, {usage}"
    for shape in (tool.output_schema, *tool.output_schema.get("$defs", {}).values()):
        yield from (f"{path} gives: {name}" for name in shape.get("properties", ()))
