"""What each engine can do. Panels, checks and reports read this, and never an engine's name."""

from dataclasses import dataclass

# A report's engine, when existing motion was simulated and nothing was planned.
NO_ENGINE = "none"


@dataclass(frozen=True)
class GroundLimits:
    """The highest step, in metres for the default character, and the steepest slope in degrees."""

    step: float
    slope: float


@dataclass(frozen=True)
class Traits:
    """One engine.

    Attributes:
        has_beats: Its shots are made of beats. Otherwise goals alone set their length.
        reads_text: A beat's text chooses what it does.
        needs_physics: It drives the simulated body itself, with no plan, tracker or assist.
        loops: It can make a take that goes on into its own start.
        fills_gaps: It can make a whole gap between two keys at once.
        has_variation: It reads the shot's ``variation``, and likewise for the next two.
        is_remote: A server that the user has named makes its plans.
        ground: What it can walk on, if that is less than a person can.
    """

    label: str
    description: str
    has_beats: bool = True
    reads_text: bool = True
    needs_physics: bool = False
    loops: bool = True
    fills_gaps: bool = False
    has_variation: bool = True
    has_control: bool = False
    has_guidance: bool = False
    is_remote: bool = False
    ground: GroundLimits | None = None

    @property
    def knows_actions(self) -> bool:
        """Whether the backend itself reads its texts, and so can say what it took them for."""
        return self.reads_text and not self.is_remote


# A .blend stores an engine by its place here, so new ones go at the end.
TRAITS = {
    "auto": Traits("Automatic", "Use whichever suits the shot, or each gap, best"),
    "dip": Traits("DiP", "Plans a second at a time, and understands the beats' text"),
    "amdm": Traits(
        "A-MDM",
        "Goes frame by frame, and does not read text",
        reads_text=False,
        fills_gaps=True,
        has_control=True,
    ),
    "cloc": Traits(
        "Diffuse-CLoC",
        "Drives a simulated body to goals, round obstacles",
        has_beats=False,
        reads_text=False,
        needs_physics=True,
        loops=False,
        has_variation=False,
        has_guidance=True,
        ground=GroundLimits(step=0.08, slope=15),
    ),
    "motionmcp": Traits(
        "MotionMCP",
        "Sends the shot to a larger model, on the server that is named in the preferences",
        has_variation=False,
        is_remote=True,
    ),
}


def chosen(engine: str) -> str:
    """The engine that plans when a shot names this one."""
    return "dip" if engine == "auto" else engine


def has_read_text(engine: str) -> bool:
    """Whether what a report gives as a take's or a gap's engine is one that reads the beats."""
    return engine in TRAITS and chosen(engine) == engine and TRAITS[engine].knows_actions
