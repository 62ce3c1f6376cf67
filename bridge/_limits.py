"""What a shot may hold, far above real use. docs/reference/shot-format.md lists the limits."""

MAX_SECONDS = 30 * 60
MIN_FPS, MAX_FPS = 1, 240
MAX_SEED = 2**63 - 1

MAX_PROMPT = 1000
MAX_NAME = 256
MAX_BEATS = 2000
MAX_TARGETS = 10_000
MAX_PROPS = 5000
# Of all the props together, and then of one face.
MAX_VERTICES = MAX_TRIANGLES = 1_000_000
MAX_CORNERS = 256
MAX_ANIMATED, MAX_ANIMATION_POSES = 50, MAX_SECONDS * MAX_FPS + 1
MAX_HISTORY = 2400
MAX_PUSHES = 100
MAX_KEYS = 100_000
MAX_PATHS = 500
MAX_LOOKS = 500
MAX_PATH_POINTS = 100_000

# With the shot's own. Together they may have as many poses as the longest shot of one.
MAX_CHARACTERS = 16
MAX_CAST_POSES = MAX_SECONDS * MAX_FPS
# The lists that each character has. Their limits hold for all the characters together.
PER_CAST = {
    "beats": MAX_BEATS,
    "targets": MAX_TARGETS,
    "paths": MAX_PATHS,
    "velocities": MAX_BEATS,
    "keys": MAX_KEYS,
    "pushes": MAX_PUSHES,
    "looks": MAX_LOOKS,
    "limp": MAX_BEATS,
    "hands": MAX_BEATS,
    "holding": 2 * MAX_CHARACTERS,
}

# Metres, degrees and kilograms.
MAX_DISTANCE = 100_000
MIN_SIZE, MAX_SIZE = 0.001, 10_000
MIN_BONE, MAX_BONE = 0.0001, 20
MAX_ANGLE = 100_000
MIN_MASS, MAX_MASS = 0.001, 100_000
BODY_MASS = (0.1, 10_000)

# Newtons, m/s, m/s^2, and a factor.
MAX_FORCE = 100_000
MAX_SPEED = 100
GRAVITY = (0.1, 50)
STRENGTH = (0.1, 10)
GUIDANCE = (0, 2)
# A beat's speed and size, and its count.
NOTE = (0.25, 3)
MAX_COUNT = 100

MAX_SHOT_BYTES = 80 * 2**20
