"""A course's or a model's Markdown in a terminal."""

from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Heading, ListItem, Markdown
from rich.syntax import Syntax
from rich.table import Column, Table
from rich.text import Text

from ..languages.markdown import parse, with_maths_as_text
from ._output import console, say, text


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        # This theme takes its colours from the terminal's, so it suits light and dark alike.
        yield Syntax(self.text.plain.rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True, padding=(0, 2))


class _Heading(Heading):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        yield Text(self.text.plain, style="bold")


class _Item(ListItem):
    def render_number(self, console: Console, options: ConsoleOptions, number: int, last_number: int) -> RenderResult:
        # Rich leaves out the full stop, and "1 1/2" would read as one number.
        item = Table.grid(Column(width=len(f"{last_number}. ")), Column(overflow="fold", ratio=1), expand=True)
        item.add_row(f"{number}.", self.elements)
        yield item


class _Markdown(Markdown):
    elements = Markdown.elements | {
        "fence": _Code,
        "code_block": _Code,
        "heading_open": _Heading,
        "list_item_open": _Item,
    }


def say_markdown(written: str, *, style: str = "", indent: int = 0) -> None:
    markdown = _Markdown("", style=style or "none")
    markdown.parsed = with_maths_as_text(parse(text(written).plain))
    drawn = console().render_lines(markdown, console().options.update(width=console().width - indent))
    has_begun = False
    for segments in drawn:
        line = Text.assemble(" " * indent, *((segment.text, segment.style or "") for segment in segments))
        # Rich pads each line to the full width, and puts a blank one before an opening list.
        line.rstrip()
        if has_begun := has_begun or bool(line):
            say(line)
