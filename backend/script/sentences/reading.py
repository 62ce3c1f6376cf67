"""From a line of direction to its steps: which actions, in which order, how, and with what.

Rules find the clauses, the numbers and the names, and `Words` tells each clause's action.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from ....rigs.errors import shown
from .. import grammar
from ..grammar import listed
from ..repertoire import IDLE
from ..words import Reading
from . import modifiers, story
from .clauses import PREPOSITIONS, Clause, Splitter
from .context import Context
from .modifiers import Measures
from .moments import Moment, Step, layered
from .names import Mention, Names
from .together import as_one_part
from .wording import SURE, Wording, bare, worded

_SPRINGING_UP = re.compile(r"\w+ (back )?up( again)?")
_WITH_A_GESTURE = re.compile(r"\bwith an? (\w+ )??(wave|nod|shrug|bow|laugh|yawn)\b(?! of)")
_STOPPING = re.compile(
    r"(comes? to a )?(stop|halt)(s|ped|ed|ping|ing)?\b( dead| short| there| \w+ly)?"
    r"|(reach|arriv)(e|es|ed|ing)( at)? the \w+( \w+)?$"
)
_SITTING = re.compile(r"(sits?|sat|sitting) (at|by|beside|next|with)\b")
_STANDING = re.compile(r"(stands?|stood|rises?|rose)( \w+ly)?")
_ONLY_A_NOTE = listed(
    "left right forward forwards backward backwards back again the with on one other to his her "
    "their your hand foot leg arm side it does do so that same a"
)
_SAYS_NOTHING = listed("again suddenly immediately abruptly simply really there here now")
_SURE_OF_A_POSE = 0.9
_RISING = {"seated": "stand up", "lying": "get up", "crouched": "rise from crouch"}
_WAYS = {"back": "walk backward", "side": "sidestep", "left": "sidestep", "right": "sidestep"}
# These are how a body gets to what it handles, and are no action before that.
_REACHING = ("bend over", "reach forward", "reach across")


class Sentences:
    def __init__(self, wording: Wording) -> None:
        self.wording, self._words = wording, wording.words
        phrases = [text for text, _ in wording.casting.repertoire.phrases]
        self._splitter = Splitter(phrases, self._is_phrase, self._carries)

    def read(self, line: str, names: Names, posture: str = "standing") -> list[Moment]:
        """The line's moments in order. There is always one."""
        moments: list[Moment] = []
        notes: list[tuple[str, str]] = []
        actor: list[str] | None = None
        verb: list[str] = []
        context = Context(self.wording)
        cut = self._splitter.split(as_one_part(names.spelled_out(line), names), names)
        for clauses in cut:
            steps = []
            for clause in clauses:
                if story.is_another(clause, actor, names):
                    said = shown(" ".join([*clause.subject, *clause.words]))
                    notes.append(("unused", f"{said} is not about this character."))
                    continue
                actor = clause.subject if actor is None and clause.link == "then" else actor
                if len(clauses) + len(cut) > 2 and story.is_unseen(clause, names):
                    notes.append(("unused", f"{shown(' '.join(clause.words))} is no motion."))
                    continue
                verb = clause.words = _completed(clause, verb)
                rises = posture != "standing" or len(cut) > 1
                if rises and _STANDING.fullmatch(" ".join(verb)):
                    clause.words = ["stands", "up", *verb[1:]]
                steps += self._steps(clause, names, posture, context)
            for moment in layered(self.wording, steps):
                if not (moments and self._absorbs(moments[-1], moment, clauses[0])):
                    moments.append(moment)
                    posture = self.wording.posture_after(moment[0].action, posture)
        if not moments:
            reading = self._words.read(line)
            moments = [[Step(line, reading.action, reading.side, notes=doubts(line, reading))]]
        moments[0][0].notes += notes
        typed = {word.lower(): word for word in re.findall(r"\w+", line) if word.lower() in names}
        for step in (step for moment in moments for step in moment):
            step.text = " ".join(typed.get(word, word) for word in step.text.split()) or line
        return moments

    def _is_phrase(self, words: Sequence[str]) -> bool:
        """Not "knocks and waits", though, which is a wording of the first of its two actions."""
        action = self.wording.listed(text := " ".join(words))
        halves = [*map(self.wording.listed, re.split(" (?:and|then) ", text))] if action else []
        is_two = None not in halves and len(set(halves)) > 1
        return bool(action) and not (is_two and (action in halves or "then" in words))

    def _carries(self, verb: str) -> bool:
        action = self._words.read(verb).action
        stays = action == IDLE or self.wording.category(action) == "posture"
        return stays or self.wording.travels(action)

    def _is_pose(self, aside: list[str]) -> bool:
        """As "hands on her hips" is. "Out of breath" only tells how the character is."""
        reading = self._words.read(" ".join(aside))
        is_state = aside[0] in PREPOSITIONS - {"with"} or aside[1:2] in (["a"], ["an"])
        is_sure = self._words.is_listed(" ".join(aside)) or reading.sureness > _SURE_OF_A_POSE
        return bool(reading.action) and is_sure and not is_state

    def _steps(self, clause: Clause, names: Names, posture: str, context: Context) -> list[Step]:
        """The clause's own step, unless it is negated, and those of its asides."""
        words, beside, notes = list(clause.words), [], []
        moods = {word for word in words if grammar.is_manner(word)}
        if story.POSSESSIVES & set(clause.subject[:1]):
            words = clause.subject + words
        for aside in clause.asides:
            own = [word for word in aside if word not in ("and", "then", "but", "while")] or aside
            rest = set(modifiers.unmodified(text := " ".join(own))) - _SAYS_NOTHING - _ONLY_A_NOTE
            if all(map(grammar.is_manner, rest)) or (len(own) == 1 and "and" not in aside):
                words, moods = words + own, moods | rest - {"seated"}
            elif found := _WITH_A_GESTURE.match(text):
                beside.append(self._step([found[2]], (), names, posture, context))
            elif self._is_pose(own):
                beside.append(self._step(own, (), names, posture, context))
            elif own[0] in PREPOSITIONS and (own[0] != "with" or grammar.side(text)):
                words += own
            elif own[0] in ("with", "as"):
                notes.append(("unused", f"{shown(text)} changes nothing."))
            elif grammar.affirmed(text).strip():
                notes.append(("prompt", f"{shown(text)} was not understood, and is not acted."))
        text = " ".join(words)
        if (found := _WITH_A_GESTURE.search(text)) and self._carries(words[0]):
            beside.append(self._step([found[2]], (), names, posture, context))
            text = " ".join(words := text.replace(found[0], "").split())
        kept = text if self._words.is_listed(text) else grammar.affirmed(text)
        if kept != text and not grammar.meant(words := kept.split()):
            stops = grammar.is_stopping(clause.words[0])
            return [Step("stop", IDLE, is_own=False, notes=notes)] * stops + beside
        step = self._step(words, moods - _SAYS_NOTHING, names, posture, context)
        step.notes += notes
        return [step, *beside]

    def _step(
        self,
        words: list[str],
        moods: Collection[str],
        names: Names,
        posture: str,
        context: Context,
    ) -> Step:
        mentions = names.mentions(words)
        named = [each for each in mentions if each.names]
        text, measures = modifiers.measured(_with(words, named, lambda each: each.words))
        step = Step(text or " ".join(words), IDLE, measures=measures, mentions=mentions, said=text)
        if story.LOOKING.match(text) and named and named[0].relation in ("at", "to", ""):
            return replace(step, text="wait", is_own=False, looks=True, mentions=named)
        if story.LEANING.match(text) and named:
            return replace(step, mentions=named[:1])
        if (found := _STOPPING.match(text)) and not modifiers.unmodified(bare(text[found.end() :])):
            return replace(step, text="stop", is_own=bool(measures.seconds or measures.frames))

        general, _ = modifiers.measured(_with(words, named, names.noun))
        general = _as_gait(general) if measures.steps else general.removesuffix(" again")
        styled = self.wording.styled(general, moods)
        alone = self.wording.checked(general, styled.reading)
        reading = context.reread(self._of_a_prop(alone, general, words, named), general)
        if self._only_looks(general, reading):
            note = ("scene", f"{shown(text)} names nothing in the scene to look at.")
            return replace(step, text="wait", is_own=False, looks=True, mentions=[], notes=[note])
        step.action, step.side = self._fitting(reading.action, step, posture), reading.side
        step.speed, step.size = styled.speed, styled.size
        step.notes += doubts(step.text, reading)
        for word in styled.unused:
            why = f"there is no such way to {shown(step.action)}"
            step.notes.append(("unused", f"{shown(word)} changes nothing, since {why}."))
        again = self._words.read(step.text)
        if (again.action, again.side * bool(again.action)) != (step.action, step.side):
            step.text = worded(step.action, step.side) if step.action else general
        return step

    def _only_looks(self, text: str, reading: Reading) -> bool:
        """As "looks at the car" does. "Looks at the floor" is a wording of an action."""
        is_aimless = (reading.action or "look").startswith("look") or reading.sureness < SURE
        is_look = story.LOOKING.match(text) and story.AT_SOMETHING.match(text)
        return bool(is_look) and is_aimless and not self.wording.listed(text)

    def _of_a_prop(
        self, alone: Reading, text: str, words: list[str], named: list[Mention]
    ) -> Reading:
        """One prop is picked up as any other is."""
        wording, side = self.wording, grammar.side(text)
        if named and not named[0].relation and not self._words.is_listed(text):
            action = wording.listed(bare(_with(words, named[:1], lambda each: "something")))
            is_known = wording.category(alone.action) == "handling" and alone.sureness > SURE
            if wording.category(action) == "handling" and not is_known:
                return Reading(action, side)
        return alone

    def _fitting(self, action: str | None, step: Step, posture: str) -> str | None:
        """The way to turn that far, or to rise from that posture."""
        other = None
        if action == "turn" and (step.measures.degrees or 0) > 135:
            other = "spin" if (step.measures.degrees or 0) > 315 else "turn around"
        elif action and posture == "standing" and _SITTING.match(step.text):
            other = "sit down"
        elif action in _RISING.values() or (
            self.wording.category(action) in ("jump", "walk") and _SPRINGING_UP.fullmatch(step.text)
        ):
            other = _RISING.get(posture)
        return other if other in self.wording.categories else action

    def _absorbs(self, before: Moment, moment: Moment, clause: Clause) -> bool:
        """Make two moments one, where the line has two verbs for one thing."""
        last, step = before[0], moment[0]
        handles = self.wording.category(step.action) == "handling"
        if len(moment) > 1:
            return False
        if step.text == "stop" and not step.is_own and self.wording.travels(last.action):
            if step.mentions and not any(each.relation == "to" for each in last.mentions):
                last.mentions[:0] = [replace(each, relation="to") for each in step.mentions]
                last.notes += step.notes
                return True
        elif re.fullmatch(r"land\w*( \w+ly| on \w+ \w+)?", step.text) and (
            step.action in (None, last.action) or not re.search(" on (?!.*feet)", step.text)
        ):
            return self.wording.category(last.action) in ("jump", "acrobatics", "reaction")
        elif (
            clause.is_joined and _is_restated(last, step) and not self.wording.travels(step.action)
        ):
            last.mentions += step.mentions
            return True
        elif clause.is_joined and handles and last.action in _REACHING and len(before) == 1:
            before[0] = replace(step, mentions=step.mentions + last.mentions)
            return True
        return False


def doubts(text: str, reading: Reading) -> list[tuple[str, str]]:
    if reading.action is None:
        doubt = (
            f"The prompt {shown(text)} is not an action that the model knows, so the character "
            f"idles. The nearest it knows: {', '.join(map(shown, reading.nearest))}."
        )
    elif reading.sureness < SURE:
        others = " or ".join([shown(own) for own in reading.nearest if own != reading.action][:2])
        doubt = f"{shown(text)} may not mean {shown(reading.action)}. It is also near {others}."
    else:
        return []
    return [("prompt", doubt)]


def _with(words: list[str], mentions: list[Mention], say: Callable[[Mention], str]) -> str:
    """A clause with other words for what it names. The number in "Chair 2" counts nothing."""
    words = list(words)
    for mention in reversed(mentions):
        stop = mention.span[1]
        said = [word for word in say(mention).split() if not word.isdigit()]
        words[stop - len(mention.words.split()) : stop] = said
    return " ".join(words)


def _is_restated(last: Step, step: Step) -> bool:
    """As in "winds up and throws", and not in "knocks and knocks again"."""
    is_same = step.action and (last.action, last.side) == (step.action, step.side)
    is_bare = step.is_own and step.measures == Measures()
    is_bare &= not any(each.names for each in last.mentions)
    return bool(is_same and is_bare and last.text.split()[0] != step.text.split()[0])


def _completed(clause: Clause, before: list[str]) -> list[str]:
    """Give "then right", "then faster" and "then to the door" the verb of the clause before."""
    words, rest = clause.words, modifiers.unmodified(" ".join(clause.words))
    is_place = words[0] in ("to", "toward", "towards", "at") or words[:2] == ["back", "to"]
    if not before or not (is_place or set(rest) <= _ONLY_A_NOTE):
        return words
    if "again" in words or not rest:
        kept = modifiers.unmodified(" ".join(before))
        return kept + [word for word in words if word not in ("does", "do", "it", "again")]
    return before[:1] + words


def _as_gait(text: str) -> str:
    """ "Takes three steps back" has lost its steps by now, and is a walk."""
    if not re.match(r"$|(tak|took|step|mov|with|back|forward|to|left|right)", text):
        return text
    way = next((gait for word, gait in _WAYS.items() if word in text), "walk")
    rest = re.sub(r"^(tak|took|step|mov)\w*|\b(back|forward|side)\w*", "", text)
    return " ".join(f"{way} {rest}".split())
