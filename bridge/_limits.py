"""What a shot may hold. Each limit is far above real use, and docs/shot-format.md lists them."""

MAX_SECONDS = 30 * 60
MIN_FPS, MAX_FPS = 1, 240
MAX_SEED = 2**63 - 1

MAX_PROMPT = 1000
MAX_NAME = 256
MAX_BEATS = 2000
MAX_TARGETS = 10_000
MAX_PROPS = 500
MAX_VERTICES = 100_000
MAX_HISTORY = 2400
MAX_PUSHES = 100

# Metres, degrees and kilograms.
MAX_DISTANCE = 100_000
MIN_SIZE, MAX_SIZE = 0.001, 10_000
MIN_BONE, MAX_BONE = 0.0001, 20
MAX_ANGLE = 100_000
MIN_MASS, MAX_MASS = 0.001, 100_000
BODY_MASS = (0.1, 10_000)

# Newtons, m/s^2, and a factor.
MAX_FORCE = 100_000
GRAVITY = (0.1, 50)
STRENGTH = (0.1, 10)

MAX_SHOT_BYTES = 32 * 2**20
