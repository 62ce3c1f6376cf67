"""From a line of direction to its steps: which actions, in which order, how, and with what.

Rules find the clauses, the numbers and the names, and `Words` tells each clause's action.
"""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ...bridge.parts import clash
from ...rigs.errors import shown
from . import grammar, modifiers
from .clauses import PREPOSITIONS, Clause, Splitter
from .cues import Casting
from .grammar import PRONOUNS, listed
from .modifiers import Measures
from .names import Mention, Names
from .repertoire import IDLE, Performance
from .words import Reading, Words

# A reading that is less likely than this is acted, and marked.
_SURE = 0.8
_LOOKING = re.compile(r"(look|glanc|star|gaz|watch|peer|glar|eye|squint)(e|es|s|ed|ing)?\b")
_STOPPING = re.compile(r"(stop|halt|come \w* ?to a (stop|halt)|comes to a (stop|halt))\w*\b")
_ONLY_A_NOTE = listed("left right forward forwards backward backwards back again the with one other")
_ONLY_A_NOTE |= listed("to his her their your hand foot leg arm side it does do so that same a")
_SAYS_NOTHING = listed("awhile again suddenly immediately abruptly simply really there here")
_RISING = {"seated": "stand up", "lying": "get up", "crouched": "rise from crouch"}
_STANDS = re.compile(r"(stands?|stood|standing|rises?|rose)( \w+ly)?")
_ON_THE_WAY = re.compile(
    r" ((over|up|back|on|out|off|down|straight|right) )?"
    r"(to|towards?|for|across|from|past|through|into|along|away from|out of) "
    r"(?!(the )?(left|right|side)\b|a (stop|halt)).+?(?= (with|like|in|as|on|\w+ly)\b|$)"
)
_WAYS = {"back": "walk backward", "side": "sidestep", "left": "sidestep", "right": "sidestep"}
# These are how a body gets to what it handles, and are no action before that.
_REACHING = ("bend over", "reach forward", "reach across")


@dataclass
class Step:
    """One thing that the line has the character do.

    Attributes:
        text: For its beat. `Words` reads it as the same action and side.
        action: None if it is unknown.
        is_own: False for a look or a stop, which is no action of its own.
        looks: Whether it is a look at its first mention.
        parts: Those that do it, if it rides on the moment's first step.
        notes: What the animator should know, each with a `Span`'s kind.
    """

    text: str
    action: str | None
    side: int = 0
    measures: Measures = field(default_factory=Measures)
    speed: float = 1.0
    size: float = 1.0
    mentions: list[Mention] = field(default_factory=list)
    is_own: bool = True
    looks: bool = False
    parts: tuple[str, ...] = ()
    notes: list[tuple[str, str]] = field(default_factory=list)


class Sentences:
    def __init__(self, words: Words, casting: Casting) -> None:
        self.words, self.casting = words, casting
        repertoire = casting.repertoire
        self.categories = {action.name: action.category for action in repertoire.actions}
        phrases = [text for text, _ in repertoire.phrases]
        self._splitter = Splitter(phrases, self._is_phrase, self._carries)

    def performances(self, action: str | None, side: int = 0) -> list[Performance]:
        options = self.casting.options(action or IDLE, side)
        return [self.casting.performances[option // 2] for option in options]

    def travels(self, action: str | None) -> bool:
        return any(each.kind == "travel" for each in self.performances(action))

    def read(self, line: str, names: Names, posture: str = "standing") -> list[list[Step]]:
        """The line's moments in order. In each, the later steps happen during the first."""
        moments: list[list[Step]] = []
        notes: list[tuple[str, str]] = []
        actor: list[str] | None = None
        verb: list[str] = []
        cut = self._splitter.split(names.spelled_out(line), names)
        for number, clauses in enumerate(cut):
            steps = []
            for clause in clauses:
                if _is_another(clause, actor, names):
                    said = shown(" ".join([*clause.subject, *clause.words]))
                    notes.append(("unused", f"{said} is not about this character, and is not acted."))
                    continue
                actor = clause.subject if actor is None and clause.link == "then" else actor
                for each in _spread(clause, verb):
                    verb = each.words
                    steps += self._steps(each, names, posture, number + 1 < len(cut))
            for moment in self._layered(steps):
                if moments and self._absorbs(moments[-1], moment, clauses[0]):
                    continue
                moments.append(moment)
                posture = self.posture_after(moment[0].action, posture)
        if not moments:
            reading = self.words.read(line)
            moments = [[Step(line, reading.action, reading.side, notes=_doubts(line, reading))]]
        moments[0][0].notes += notes
        return moments

    def posture_after(self, action: str | None, posture: str) -> str:
        each = self.performances(action)
        if action in (None, IDLE) or (posture == "seated" and any(p.is_gesture for p in each)):
            return posture
        own = [p for p in each if p.start == posture] or each
        return self.casting.leads_to(action) or own[0].end

    def _is_phrase(self, words: Sequence[str]) -> bool:
        """Not "knocks and waits", though, which is a wording of the first of its two actions."""
        text = " ".join(words)
        if not (self.words.is_listed(text) and (action := self.words.read(text).action)):
            return False
        halves = re.split(" (?:and|then) ", text, maxsplit=1)
        if len(halves) == 1 or not all(map(self.words.is_listed, halves)):
            return True
        first, second = (self.words.read(half).action for half in halves)
        return first == second or action not in (first, second) or not (first and second)

    def _carries(self, verb: str) -> bool:
        action = self.words.read(verb).action
        kind = self.categories.get(action or "")
        return self.travels(action) or kind == "posture" or action == IDLE

    def _steps(self, clause: Clause, names: Names, posture: str, goes_on: bool) -> list[Step]:
        """The clause's own step, unless it is negated, and those of its asides."""
        words, beside, notes = list(clause.words), [], []
        if clause.subject[:1] in (["his"], ["her"], ["their"]):
            words = clause.subject + words
        for aside in clause.asides:
            text = " ".join(word for word in aside if word not in ("and", "then", "but", "with"))
            rest = modifiers.size(modifiers.speed(modifiers.measured(text)[0])[0])[0].split()
            is_note = all(w in _SAYS_NOTHING | _ONLY_A_NOTE or grammar.is_manner(w) for w in rest)
            if not is_note and self.words.is_listed(text) and self.words.read(text).action:
                beside.append(self._step(text.split(), names, posture))
            elif is_note or (aside[0] in PREPOSITIONS and aside[0] != "after"):
                words += text.split() if is_note else aside
            elif grammar.affirmed(text).strip():
                notes.append(("prompt", f"{shown(text)} was not understood, and is not acted."))
        text = " ".join(words)
        if not self.words.is_listed(text) and (kept := grammar.affirmed(text)) != text:
            if not grammar.meant(words := kept.split()):
                stops = grammar.is_stopping(clause.words[0])
                return [Step("stop", IDLE, is_own=False, notes=notes)] * stops + beside
        if _STANDS.fullmatch(text) and (posture != "standing" or goes_on) and clause.link == "then":
            words = ["stands", "up", *words[1:]]
        step = self._step(words, names, posture)
        step.notes += notes
        return [step, *beside]

    def _step(self, words: list[str], names: Names, posture: str) -> Step:
        mentions = names.mentions(words)
        spoken, general = list(words), list(words)
        for mention in reversed(mentions):
            start, stop = mention.span
            own = slice(stop - len(mention.words.split()), stop)
            spoken[own] = [word for word in words[own] if not word.isdigit()]
            is_person = bool(mention.names) and mention.names[0] in names.characters
            general[own] = spoken[own.start : own.stop] if not is_person else ["someone"]
        (text, measures), (general_text, _) = (
            modifiers.measured(" ".join(each)) for each in (spoken, general)
        )
        step = Step(text, IDLE, measures=measures, mentions=mentions)
        named = [each for each in mentions if each.names]
        if _LOOKING.match(text) and named and named[0].relation in ("at", "to", ""):
            return replace(step, text="wait", is_own=False, looks=True, mentions=named)
        if (found := _STOPPING.match(text)) and not grammar.stems(_bare(text[found.end() :]).split()):
            return replace(step, text="stop", is_own=bool(measures.seconds or measures.frames))

        reading, step.speed, step.size = self._manner(_as_gait(general_text, measures), step)
        action = reading.action
        if action == "turn" and measures.degrees and measures.degrees > 135:
            action = "spin" if measures.degrees > 315 else "turn around"
        if action in _RISING.values() and posture != "standing":
            action = _RISING[posture] if self.performances(action)[0].start != posture else action
        step.action = action if action in self.categories else reading.action
        step.side = reading.side
        step.notes += _doubts(text or " ".join(words), reading)
        again = self.words.read(text) if text else None
        if step.action and (not again or (again.action, again.side) != (step.action, step.side)):
            step.text = worded(step.action, step.side)
        elif step.action is None and (not again or again.action):
            step.text = general_text or " ".join(words)
        return step

    def _manner(self, text: str, step: Step) -> tuple[Reading, float, float]:
        """The action, with a speed and a size for whatever manner is not in the action itself."""
        unhurried, speed = modifiers.speed(text)
        unsized, size = modifiers.size(unhurried)
        moods = [w for w in unsized.split() if grammar.is_manner(w) and w not in _SAYS_NOTHING]
        plain = self._action(" ".join(word for word in unsized.split() if word not in moods))
        if unsized == text and not moods:
            return plain, 1.0, 1.0
        styled = self._action(re.sub(r"\b(bigg|larg|long)er\b", "big", text))
        is_gait = self.travels(styled.action) and plain.action in ("walk", "run", "jog")
        is_gait &= self.categories.get(styled.action or "") == self.categories.get(plain.action or "")
        is_own = self.words.is_listed(text) or (is_gait and styled.sureness > _SURE)
        if styled.action not in (None, plain.action) and (is_own or plain.action is None):
            said_by_speed = self._action(unhurried).action != styled.action or not moods and size == 1
            said_by_size = not moods and (speed == 1 or not said_by_speed)
            return styled, 1.0 if said_by_speed else speed, 1.0 if said_by_size else size
        if plain.action:
            unused = "{} changes nothing, since there is no such way to {}."
            step.notes += [("unused", unused.format(shown(w), shown(plain.action))) for w in moods]
        return styled if styled.action == plain.action and is_own else plain, speed, size

    def _action(self, text: str) -> Reading:
        read, is_listed = self.words.read, self.words.is_listed
        if is_listed(text):
            return read(text)
        # Where a gait goes says nothing of its style, and would hide it.
        going = _ON_THE_WAY.sub("", text)
        if going != text and self.travels(read(going).action) and read(going).sureness > _SURE:
            return read(going)
        whole, bare = read(text), _bare(text)
        if bare != text and is_listed(bare) and read(bare).action in whole.nearest[:1]:
            return replace(read(bare), side=grammar.side(text))
        return whole

    def _layered(self, steps: list[Step]) -> list[list[Step]]:
        """Steps that are asked for at once. Those that one body cannot combine follow in turn."""
        if len(steps) < 2:
            return [steps] * len(steps)
        for step in steps:
            step.parts = () if step.looks else self._parts(step)
        acted = [step for step in steps if not step.looks]
        main = min(acted or steps, key=lambda step: (bool(step.parts), step.action is None))
        main.parts, moments = (), [[main]]
        for step in (step for step in steps if step is not main):
            taken = [other.parts for other in moments[0][1:] if other.parts]
            if step.looks or (step.parts and not any(clash(step.parts, own) for own in taken)):
                moments[0].append(step)
            elif main.action == "walk" and self.travels(step.action):
                # "Comes in limping" is one gait.
                moments[0][0] = replace(step, mentions=main.mentions + step.mentions)
            elif main.action == IDLE and not main.mentions:
                moments[0][0] = replace(step, parts=())
            elif step.action != IDLE:
                said = f"{shown(step.text)} and {shown(main.text)} need the same parts of the body"
                step.parts, is_first = (), steps.index(step) < steps.index(main)
                step.notes.append(("unused", f"{said}, so one follows the other."))
                moments.insert(0 if is_first else len(moments), [step])
        if main.action == IDLE and len(moments[0]) == 2 and moments[0][1].parts:
            if not main.mentions and main.measures == Measures():
                return [[replace(moments[0][1], parts=())]]
        return moments

    def _parts(self, step: Step) -> tuple[str, ...]:
        """Those with which it could ride on another action. There are none if it needs the legs."""
        if step.action is None:
            return ("upper_body",)
        gestures = [p for p in self.performances(step.action) if p.is_gesture]
        if step.action == IDLE or not gestures:
            return ()
        usual = statistics.mode(frozenset(each.parts) for each in gestures)
        if "upper_body" in usual:
            return ("upper_body",)
        arms = usual & {"left_arm", "right_arm"}
        if len(arms) == 1:
            usual = usual - arms | {"left_arm" if step.side > 0 else "right_arm"}
        return tuple(sorted(usual))

    def _absorbs(self, before: list[Step], moment: list[Step], clause: Clause) -> bool:
        """Make two moments one, where the line has two verbs for one thing."""
        last, step = before[0], moment[0]
        if len(moment) > 1:
            return False
        if step.text == "stop" and not step.is_own and self.travels(last.action):
            going = any(each.relation == "to" for each in last.mentions)
            if step.mentions and not going:
                last.mentions[:0] = [replace(each, relation="to") for each in step.mentions]
                last.notes += step.notes
                return True
        elif clause.is_joined and last.action in _REACHING and len(before) == 1:
            if self.categories.get(step.action or "") == "handling":
                before[0] = replace(step, mentions=step.mentions + last.mentions)
                return True
        return False


def worded(action: str, side: int) -> str:
    return action + {1: " left", -1: " right", 0: ""}[side]


def _is_another(clause: Clause, actor: list[str] | None, names: Names) -> bool:
    """The first main clause is about the character, whatever it is called there."""
    subject = clause.subject
    if not subject or subject[0] in PRONOUNS - {"it"} or subject[0] in ("his", "her", "their"):
        return False
    if actor is None:
        return clause.link != "then" and subject[0] in grammar.DETERMINERS
    if actor and actor[0] not in PRONOUNS:
        return subject[-1] not in actor
    return subject[-1] in names or (clause.link != "then" and subject[0] in grammar.DETERMINERS)


def _spread(clause: Clause, before: list[str]) -> list[Clause]:
    """Give "then right", "then faster" and "then to the door" the verb of the clause before."""
    words = clause.words
    rest = modifiers.size(modifiers.speed(modifiers.measured(" ".join(words))[0])[0])[0].split()
    is_place = words[0] in ("to", "toward", "towards", "at") or words[:2] == ["back", "to"]
    if before and not clause.subject and (is_place or _ONLY_A_NOTE >= set(rest)):
        again = "again" in words or not rest
        kept = modifiers.speed(modifiers.measured(" ".join(before))[0])[0].split()
        words = [word for word in words if not again or word not in ("does", "do", "it", "again")]
        return [replace(clause, words=(kept if again else before[:1]) + words)]
    return [clause]


def _bare(text: str) -> str:
    """Up to where it says where, at whom or with what."""
    return re.sub(r" (at|to|towards?|in|on|by|for|from|near|beside|before|with|next) .*", "", text)


def _as_gait(text: str, measures: Measures) -> str:
    """ "Takes three steps back" has lost its steps by now, and is a walk."""
    if measures.steps is None or not re.match(r"$|(tak|took|step|mov|with|back|for|to|left|ri)", text):
        return text
    way = next((gait for word, gait in _WAYS.items() if word in text), "walk")
    rest = re.sub(r"^(tak|took|step|mov)\w*|\b(back|forward|side)\w*", "", text)
    return " ".join(f"{way} {rest}".split())


def _doubts(text: str, reading: Reading) -> list[tuple[str, str]]:
    if reading.action is None:
        return [("prompt", unknown(text, reading))]
    if reading.sureness < _SURE:
        others = " or ".join(map(shown, reading.nearest[1:]))
        doubt = f"{shown(text)} may not mean {shown(reading.action)}. It is also near {others}."
        return [("prompt", doubt)]
    return []


def unknown(text: str, reading: Reading) -> str:
    return (
        f"The prompt {shown(text)} is not an action that the model knows, so the character idles. "
        f"The nearest it knows: {', '.join(map(shown, reading.nearest))}."
    )
