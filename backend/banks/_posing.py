"""What a learner is shown of a bank's question: its descriptions, prompt, gaps and pictures."""

from ..courses.topics import Image
from ..languages.language import texts
from ._html import PICTURE, Picture, Plain, without_pictures
from ._markup import as_plain
from ._pictures import as_one_picture
from ._questions import BLANK, GAP, BankQuestion, CannotCarry

_OTHER_GAP = "[…]"
_FEWEST_WORDS_OF_A_QUESTION = 3


class Posing:
    """`choices` may hold pictures too, which are numbered along with the prompt's."""

    def __init__(self, question: BankQuestion, choices: list[Plain], language: str) -> None:
        self._question, self._labels = question, texts("labels", language)
        self._passages = [as_plain(passage) for passage in question.passages]
        self._prompt, self._item = as_plain(question.prompt), as_plain(question.item)
        if any(passage.has_media for passage in self._passages):
            raise CannotCarry("the description before it has sound, video, a drawing or an attached file")
        shown = [*self._passages, self._prompt, self._item, *choices]
        if any(plain.has_media for plain in shown):
            raise CannotCarry("it has sound, video, a drawing or an attached file")
        self.notes = [note for plain in shown for note in plain.notes]
        pictures = [picture for plain in shown for picture in plain.pictures]
        if question.image_url:
            pictures.append(Picture(url=question.image_url.replace(" ", "%20"), alt=question.image_alt))
        self._alts = {picture.url: picture.alt for picture in pictures}
        self._names_pictures = len(self._alts) > 1 or any(choice.pictures for choice in choices)

    def prompt(self) -> str:
        asked = self._with_gaps(self.text(self._prompt))
        if item := self.text(self._item):
            asked += f"\n\n{item}\n→ {BLANK}" if "\n" in item else f"\n\n{item} → {BLANK}"
        elif self._item.pictures:
            asked += f"\n\n{self._labels['picture']} → {BLANK}"
        if self._question.spot:
            asked += f"\n\n{self._labels['at_the_ring']}"
        if not asked:
            asked = self._name()
        return "\n\n".join(filter(None, [*map(self.text, self._passages), asked.strip()]))

    def choice(self, plain: Plain) -> str:
        """Bold type may give a choice away, and is left out. Underlining is often what is asked about."""
        return self.text(plain, plain.text if plain.is_underlined else plain.words)

    def text(self, plain: Plain, written: str | None = None) -> str:
        """With each picture's number in its place, if there are several."""
        text = plain.text if written is None else written
        for picture in plain.pictures:
            if self._names_pictures:
                text = text.replace(PICTURE, f"[{self._picture_name(picture.url)}]", 1)
        return without_pictures(text)

    def image(self) -> Image | None:
        if not self._alts:
            return None
        url, change = as_one_picture(tuple(self._alts), self._question.spot)
        if change:
            self.notes.append(change)
        if not all(self._alts.values()):
            self.notes.append("its picture has no alternative text; write some")
        if len(self._alts) == 1:
            return Image(url=url, alt="".join(self._alts.values()) or self._labels["no_alt"])
        named = (f"{self._picture_name(each)}: {alt}".removesuffix(": ") for each, alt in self._alts.items())
        return Image(url=url, alt="; ".join(named))

    def _picture_name(self, url: str) -> str:
        return f"{self._labels['picture']} {list(self._alts).index(url) + 1}"

    def _with_gaps(self, text: str) -> str:
        """The gap that is asked for is a blank, and the others are marked as left out."""
        gaps = {int(number) for number in GAP.findall(text)}
        if GAP.search(self._question.prompt.source) and self._question.gap not in gaps:
            raise CannotCarry("its gap is in a part of the text that is not shown")
        # The author's own blanks would look the same.
        blank = f"[{BLANK}?]" if len(gaps) > 1 and "___" in text else BLANK
        text = GAP.sub(lambda gap: blank if int(gap[1]) == self._question.gap else _OTHER_GAP, text)
        return f"{text}\n\n{self._labels['one_gap']}" if len(gaps) > 1 else text

    def _name(self) -> str:
        """Some authors put the question in its name."""
        name = self._question.origin.name
        if self._alts:
            return name or self._labels["no_alt"]
        if len(name.split()) < _FEWEST_WORDS_OF_A_QUESTION:
            raise CannotCarry("it has no question text")
        return name
