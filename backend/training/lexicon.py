"""What animators call each action. All of it is model-labelled.

An entry is wordings separated by ``|``, the plainest first. Each is a command, unless it starts
with ``=``. ``(a/b/)`` is a choice of a, b or nothing, and ``~`` marks a later verb that is
inflected with the first. A wording that names one side names the left, and stands for its mirror
image too.
"""

_GETTING_ABOUT = {
    "stand still": "stand|idle|wait|stop|do nothing|stay (in place/put/still/where you are)|"
    "stand (and relax~/and wait~/motionless/at ease/idle/quietly/around/there/without moving)|"
    "come to (a stop/a halt/rest/a standstill)|stop (walking/moving/running/dead)|halt|pause|"
    "freeze|(hold/keep/remain) (still/motionless/your position/stationary/in one spot)|"
    "rest on your feet|wait (patiently/calmly/in line/on the spot)|"
    "=(idle/neutral/relaxed/resting) (pose/stance)|=(don't/do not) move|=no movement|"
    "stand like a statue|loiter|linger|"
    "(stand/wait) (upright/straight/tall/perfectly still/in one place/like a sentry/at attention)|"
    "(hold/keep) (a/your/the) (stance/pose/ground/place)|"
    "(slow/draw/pull up/skid) to a (stop/halt)|stop in your tracks|"
    "(remain/stay) (standing/immobile/rooted to the spot/frozen)|take a breather|"
    "stand without (stirring/moving a muscle)|cease (all movement/walking)",
    "walk forward": "walk|walk (straight ahead/forwards/normally/casually/on/along/ahead)|"
    "(go/move/head/step/travel/proceed) (forward/straight on/ahead/onward)|(keep/start) walking|"
    "walk (to the target/over there/toward the camera/in a straight line/at a steady pace)|"
    "take (a few/some/several) steps (forward/ahead/)|advance|approach|set off on foot|"
    "go for a walk|cross the (room/street/stage)|make your way over|come (here/closer)|"
    "walk (up/in/away/off)|=(normal/ordinary/plain/neutral/casual) (walk/walk cycle/gait)|"
    "stride (forward/ahead/along)|walk (at a normal pace/at an ordinary speed/naturally/"
    "at a regular pace/at a comfortable pace)|(walk/head/go/make your way) (down the street/"
    "across the room/to the door/along the path/up the aisle/toward the window/over the bridge)|"
    "(step/set) (out/off) (walking/at a walk)|put one foot in front of the other|"
    "(continue/carry on/resume) (walking/on foot/straight ahead)|walk with even steps|"
    "=(a pedestrian/a passer-by) (walks by/crosses the road)|take a walk",
    "walk slowly": "=slow (walk/steps/stroll)|stroll|amble|saunter|dawdle|mosey along|meander|"
    "(walk/move/go/step) (forward/ahead/along) (slowly/very slowly/at a slow pace/unhurriedly/"
    "lazily)|walk (at a leisurely pace/at a snail's pace/in no hurry/without hurrying/gently)|"
    "take (a leisurely stroll/your time walking/slow steps)|(stroll/amble/wander) (slowly/along)|"
    "=(leisurely/unhurried/gentle/lazy) (walk/stroll/pace)|=slowly (walk/advance/move forward)|"
    "(stroll/amble/saunter) (down the street/through the park/across the room/forward)|"
    "(inch/ease/drift) (forward/along) at a slow walk|walk with (slow/unhurried/measured) steps|"
    "slow down to a (stroll/slow walk)",
    "walk quickly": "walk fast|=(brisk/fast/quick/hurried/rapid/power) (walk/steps/pace)|"
    "hurry along|(walk/move/go/step) (forward/ahead/) (briskly/quickly/fast/in a hurry/rapidly/"
    "hastily/swiftly)|(hurry/hasten/bustle) (on foot/without running/forward/)|"
    "stride (briskly/quickly/with purpose)|=(speed/power) walking|"
    "walk (as if late/in a rush/with urgency/at a fast clip)|=(quickly/briskly) walk (forward/)|"
    "pick up the pace of your walk|"
    "(hurry/hustle/rush) (down the hall/to a meeting/along) (at a fast walk/on foot)|"
    "walk (very fast/as fast as you can/at speed/with quick long strides/at a brisk pace)|"
    "(speed-walk/power-walk) (ahead/down the street)|walk fast to catch a train",
    "walk backward": "walk backwards|step back|back (away/up/off) (slowly/carefully/from it/)|"
    "(walk/move/go/step) (backward/backwards/in reverse/to the rear)|retreat|reverse|withdraw|"
    "give ground|take (a few/some/several/two) steps (back/backward)|"
    "retreat (slowly/step by step/backwards)|(edge/shuffle/inch/pace) (backwards/back)|"
    "=(backward/reverse) (walk/steps)|backtrack|"
    "back (out of the door/away from the edge/down the hall/toward the wall)|(walk/step/"
    "move) (back/backward/away) (without turning around/while facing forward/a few paces)|"
    "(fall/draw/ease) back (a few steps/on foot)|backpedal slowly|=a cautious retreat",
    "sidestep": "step to the left|sidestep left|(walk/move/step/shuffle) sideways (to the left/)|"
    "(sidestep/shuffle/strafe/slide/edge/sidle/shift/scoot/move) (left/to your left/leftward)|"
    "take (a few/some/a couple of) (side/sideways/lateral) steps (to the left/)|step aside|strafe|"
    "=(side/lateral) (step/shuffle) (left/to the left/)|move laterally (to the left/)|sidle along|"
    "walk like a crab (to the left/)|step (aside/over/out) to (the/your) left|dodge left|"
    "(shimmy/crab/scuttle/inch/side-step) (sideways/over/across) (to the left/)|"
    "(move/step) (over/across) to the left (side/hand side) (without turning/while facing front/)|"
    "make room by stepping (left/aside)|(go/travel) sideways (leftward/toward your left)",
    "walk in a circle": "walk and turn~ left|veer left|walk in a circle to the left|"
    "(walk/stroll/go) (in/around) (a circle/circles/a loop/a ring) (counterclockwise/)|"
    "(veer/curve/bear/arc/bend/drift) (left/to the left) (while walking/as you walk/)|"
    "walk (forward/ahead/) and (turn~/veer~/curve~/bear~) (left/to the left)|circle around|"
    "walk (along/in) (a curve/an arc/a bend) to the left|walk (round/around) a corner to the left|"
    "take a left turn (while walking/on foot)|=walking left turn|walk (off/) to the left|"
    "circle to the left|pace in circles|"
    "walk (laps/a lap/a full circle/a wide loop/in rings) (around the room/around a tree/)|"
    "(round/take) a left-hand (corner/bend) (on foot/at a walk)|"
    "(follow/walk) a path that (curves/bends) (left/to the left)|(hang/take) a left as you walk|"
    "(keep/continue) walking and (turn~/bear~) left|(walk/pace) (round and round/a circular path)|"
    "orbit the table on foot",
    "turn": "turn left|turn to the left|turn in place|turn on the spot|(turn/rotate/pivot/"
    "swivel) (to your left/left/leftward/counterclockwise) (in place/on the spot/)|"
    "(face/turn to face) (left/the left/your left)|"
    "(make/do) a (quarter/90 degree/) turn to the left|"
    "turn (90/ninety) degrees (left/to the left)|=left (turn/face)|turn your body to the left|"
    "(swing/come/wheel) (round/around) to face (left/your left)|(rotate/pivot/"
    "turn) (a quarter turn/a little/) toward the left side without (walking/travelling)|"
    "(reorient/angle) yourself to the left|face the wall on your left",
    "turn around": "turn (round/about/back/180 degrees/to face the other way/on your heel)|"
    "(face/turn to) the (opposite/other) (way/direction)|"
    "(do/make) (a half turn/an about-face/a 180)|turn to (look/face) behind you|turn your back|"
    "=about (face/turn)|wheel around|turn around to (the/your) left|pivot (around/half a turn)|"
    "(make/do) a U-turn (in place/on the spot/)|(turn/swing/pivot/rotate/spin) (round/"
    "around) to face (backward/the rear/the way you came/the back)|"
    "reverse (direction/your facing) on the spot|=half turn|rotate (180 degrees/halfway round)",
    "spin": "spin (around/in place/on the spot/in circles/round and round/like a top/360 degrees)|"
    "twirl|whirl|pirouette|(twirl/whirl/revolve) (around/on the spot/quickly)|"
    "do a (full turn/pirouette/spin/twirl/360)|(spin/twirl/whirl) (to the left/counterclockwise)",
    "run": "run (forward/fast/straight ahead/to the target/away/flat out/for your life/quickly)|"
    "sprint|dash|race|bolt|charge|flee|(start/keep) running|break into a (run/sprint)|"
    "(sprint/dash/race/rush/charge/dart/tear/hurtle) (forward/ahead/off/away/at full speed)|"
    "run (as fast as you can/at top speed)|chase (after it/someone)|make a run for it|"
    "take off running|=(fast run/run cycle/full sprint/mad dash)|(run/sprint/race/dash/tear/speed/"
    "pelt/barrel) (down the street/across the field/to the exit/after the bus/from danger/"
    "toward the goal)|leg it|(run/go) (at full tilt/at full pelt/like the wind/hard)|"
    "(flee/escape) (at a run/on foot/in panic)|(accelerate/burst) into a (sprint/run)",
    "jog": "jog (forward/along/ahead/slowly/lightly/gently/at an easy pace)|trot|lope along|"
    "run (slowly/gently/at an easy pace/at a relaxed pace)|go for a (jog/light run)|"
    "trot (along/ahead)|=(light/slow/easy/gentle/morning) (jog/run/trot)|break into a (jog/trot)|"
    "jog (down the road/through the park/at a steady pace/for exercise)|"
    "run at a (steady/comfortable/moderate) pace|=a jogger (passes/runs by)",
    "run in a circle": "run and turn~ left|(run/jog) in (a circle/circles/a loop) (to the left/)|"
    "(run/jog/sprint) and (veer~/curve~/bear~/turn~) (left/to the left)|run laps|run to the left|"
    "(veer/curve/swerve/bank) left (while running/at a run)|(run/jog) (around/) counterclockwise|"
    "(run/sprint/jog) (round/around) a left-hand (bend/corner/curve)|"
    "(run/sprint) (along/in) (an arc/a curve) to the left|"
    "(cut/peel off/arc) (left/to the left) at (a sprint/speed)",
    "run backward": "(run/jog/trot) (backward/backwards/in reverse)|backpedal (quickly/)|"
    "(retreat/back away) at a (run/jog)|=backward (run/jog)",
    "run in place": "(run/jog) (in place/on the spot/without going anywhere/where you stand)|"
    "=(stationary/on-the-spot) (jog/run)|do high knees|warm up by jogging in place",
    "skip": "skip (forward/along/happily/like a child/merrily/ahead)|=skipping (steps/gait)|"
    "(gambol/prance/frolic/caper) (along/forward/)|go skipping",
    "crawl": "crawl (forward/on all fours/on hands and knees/along the floor/like a baby)|"
    "(move/go/creep/walk) on (all fours/hands and knees)|get (down/) on all fours|"
    "(scramble/clamber) along the ground|drop to hands and knees and crawl~|"
    "crawl (under a table/through a tunnel/across the floor/along the ground/ahead)|"
    "go on your hands and knees like (a dog/a toddler)",
}

_STYLES = {
    "sneak": "sneak (forward/along/up on someone/past/around/quietly/in)|creep|prowl|skulk|slink|"
    "(creep/steal/slink/stalk) (forward/along/up/past) (quietly/stealthily/silently/unseen/)|"
    "(walk/move/go/step) (stealthily/sneakily/furtively/without a sound/like a thief/like a ninja/"
    "like a burglar)|=(stealthy/sneaky/furtive/cautious) (walk/approach/steps)|=stealth mode|"
    "try not to be heard|"
    "(sneak/creep/steal/slip) (past a guard/down the hall/through the house/toward the door)|"
    "(move/walk/advance) (low and quiet/so that nobody hears/like a spy/with stealth/covertly)|"
    "infiltrate|stalk your prey",
    "walk crouched": "(walk/move/go/step) (in a crouch/crouched low/with bent knees/"
    "low to the ground/ducked down)|"
    "=(crouch/crouched/duck/low/squat) (walk/walking)|"
    "(stay/keep) low (and move~/while moving) forward|"
    "advance (in a crouch/while crouching/while ducking)|duck and walk~|crouch and move~ forward",
    "tiptoe": "tiptoe (forward/along/past/quietly)|"
    "(walk/move/go/step) on (tiptoe/tiptoes/your toes/tippy toes)|walk on the balls of your feet|"
    "=(toe/tiptoe) walk|walk with your heels raised",
    "march": "march (forward/like a soldier/in step/in formation/with high knees/on parade/along)|"
    "(walk/move/go/step) (like a soldier/with high knees/in military fashion/"
    "lifting the knees high)|=(military/parade/army/soldier's) (march/drill/step)|parade|"
    "=goose step|=high-stepping march|"
    "march (across the square/to the drum/like a toy soldier)|"
    "(lift/drive/pump) your knees high (with each step/as you walk)|"
    "=(soldiers/troops/cadets) (marching/on parade)|=marching band",
    "limp": "limp (forward/along/badly/away/in pain/on a bad leg)|hobble|hobble (along/forward)|"
    "(walk/move/go/step) (with a limp/with a hurt leg/on an injured foot/with a sprained ankle/"
    "lame/wounded)|drag (one/a bad/an injured/a wounded) (leg/foot)|favour one leg|"
    "=(injured/wounded/lame/limping/painful) (walk/gait)|"
    "(walk/hobble) (favouring/nursing/sparing) (a sore leg/an injured knee/a bad ankle)|"
    "walk (unevenly/painfully/gingerly) on a (broken/twisted/sore) (leg/ankle)|"
    "=a (wounded/injured) (soldier/man) (limps/hobbles)",
    "walk like an old man": "(walk/move/go/step) like (an elderly person/an old woman/"
    "a grandfather/a pensioner)|"
    "=(old man/elderly/frail/aged/geriatric/senior) (walk/gait/shuffle)|dodder (along/)|"
    "shuffle (along/forward) (like an old man/frailly/stooped with age/like a grandma)|"
    "=an (old/elderly) (man/woman/lady) (walks/shuffles/totters/walking)|walk (feebly/with a cane)",
    "walk like a drunk": "stagger|stagger (drunkenly/around/forward/home/about)|reel|(walk/move/"
    "go/step) (drunkenly/unsteadily/as if drunk/while intoxicated/tipsy/dizzily/"
    "after too many beers)|"
    "(stumble/sway/weave/wobble/totter/lurch) (drunkenly/along/around/like a drunkard)|"
    "=(drunk/drunken/tipsy/wasted/woozy/inebriated) (walk/stagger/stumble)|=drunk",
    "walk like a zombie": "=zombie (walk/shuffle/shamble/)|shamble (forward/along/)|(walk/shuffle/"
    "lurch/shamble/stagger/move) like (a zombie/the undead/a mummy/a ghoul/Frankenstein)|"
    "=(undead/mummy/monster/walking dead) (walk/lurch)|"
    "=a zombie (walks/lurches/shambles/shuffles)|sleepwalk|walk with both arms held out in front|"
    "(lumber/lurch/shuffle/stagger) (forward/along) with (arms outstretched/arms reaching ahead/"
    "stiff arms out in front)|"
    "walk like (the living dead/a reanimated corpse/a monster/a sleepwalker)",
    "walk sadly": "(walk/move/go/step) (sadly/dejectedly/gloomily/with your head down/in despair/"
    "miserably/wearily)|trudge|mope|"
    "(trudge/plod/slouch/mope) (along/away/forward/with slumped shoulders)|"
    "=(sad/depressed/dejected/heartbroken/defeated/tired/glum/exhausted) (walk/trudge)|"
    "drag your feet|"
    "(slump/slink/shuffle/wander) (off/away/home) (in defeat/in sorrow/heartbroken/downcast)|"
    "walk (with a hanging head/with your head bowed/staring at the ground/sorrowfully/glumly)",
    "walk happily": "(walk/move/go/step) (happily/cheerfully/joyfully/jauntily/"
    "with a spring in your step/merrily)|"
    "=(happy/cheerful/bouncy/joyful/excited/upbeat/carefree/elated) (walk/stroll)|bounce along|"
    "walk (in a good mood/full of joy/with a bounce)",
    "walk angrily": "(walk/move/go/step) (angrily/furiously/in a rage/in a huff/aggressively/"
    "in frustration)|"
    "(stomp/storm/stamp) (off/away/forward/around/out)|=(angry/furious/mad/annoyed) (walk/stomp)",
    "swagger": "(walk/move/go/step) (proudly/confidently/with swagger/with attitude/"
    "like a tough guy/arrogantly)|strut|(strut/swagger) (along/forward/in/like a boss)|"
    "walk with your chest out|=(proud/confident/macho/cocky/cool/heroic) (walk/strut/stride)",
    "walk fearfully": "(walk/move/go/step) (fearfully/nervously/timidly/in fear/anxiously/warily/"
    "as if afraid)|"
    "=(scared/frightened/nervous/terrified/timid/shy) (walk/steps)|cower (along/as you walk)",
    "walk stiffly": "(walk/move/go/step) (like a robot/rigidly/mechanically/with stiff legs/"
    "like a machine)|"
    "=(robot/robotic/stiff/rigid/wooden/android) (walk/gait)|=robot|"
    "walk without bending your knees",
    "walk like a model": "sashay|"
    "walk (the catwalk/the runway/seductively/with swaying hips/elegantly)|"
    "=(sexy/catwalk/runway/feminine/fashion model) (walk/strut)|sway your hips as you walk",
    "walk a tightrope": "(walk/move/go/step) (with arms out for balance/along a beam/"
    "with outstretched arms)|"
    "balance (along/on) (a beam/a tightrope/a narrow ledge/a plank/a log)|"
    "=(balance beam/tightrope) walk|"
    "walk (carefully/) with your arms (spread/held out to the sides)|(walk/go/edge) (forward/"
    "along) with (both arms out to the sides/arms spread wide/arms like wings)|"
    "(cross/tread) (a beam/a wire/a narrow bridge) (keeping your balance/with arms wide)",
    "carry something": "(carry/haul/lug) (a box/a suitcase/a heavy bag/a load/a crate/luggage)|"
    "walk (with/carrying/while holding) (a box/a suitcase/something heavy/a parcel)",
}

_JUMPS = {
    "jump": "jump (up/in place/up and down/straight up/high/on the spot/for joy/vertically/once)|"
    "(leap/spring/bounce/hop) (up/upward/into the air/straight up/in place/up and down/"
    "on the spot)|=(vertical/standing/high/big) (jump/leap)|"
    "(jump/hop/spring) (with both feet/off the ground)|leap|bounce|launch yourself upward|(jump/"
    "leap/spring) (as high as you can/skyward/toward the ceiling/and land~ on the same spot)|"
    "(do/make) a (vertical/standing/little) (jump/hop/leap)|"
    "(push/take) off with both feet and land~ in place|pogo",
    "jump forward": "leap forward|=(long/forward/broad/standing long) jump|"
    "(jump/leap/spring/bound/hop/vault) (ahead/forwards/over a gap/across a puddle/over it/far)|"
    "take a (big/long/flying) (leap/jump) (forward/ahead)|(do/make) a (broad/long) jump|pounce|"
    "(bound/leap/jump/spring/hop) (forward/ahead) (with both feet/with feet together/like a frog/"
    "like a kangaroo)|(jump/leap) (over a ditch/across a stream/as far as you can/for distance)|"
    "clear a (gap/puddle) with a jump",
    "jump and turn": "(jump/hop/leap) and (spin~/twist~/turn~) (around/in the air/to the left/)|"
    "=(spinning/turning/twisting/180/360) (jump/hop)|(spin/turn) in mid-air|"
    "(jump/leap/hop) and land~ facing (the other way/backward)|"
    "(jump/leap) with a (half/full/) (turn/twist/spin)|"
    "(rotate/twist/spin) (in the air/while jumping)",
    "hop on one foot": "hop|"
    "(hop/bounce/jump) (up and down/) on (one/a single/the left) (foot/leg)|"
    "=(one-legged/single-leg/one-footed) (hop/hops/jumps)|hop on your left (foot/leg)|"
    "play hopscotch|hop (along/around/in place) on one leg|"
    "(bounce/hop) (with one foot off the ground/holding one leg up)",
    "do jumping jacks": "=(jumping jacks/star jumps/jumping jack)|(do/perform) (star jumps/jacks)|"
    "(exercise/warm up/work out) with (jumping jacks/star jumps)|"
    "jump (while spreading/opening and closing) your arms and legs",
}

_LEVELS = {
    "sit down": "sit|sit down on a chair|take a seat|(stay/remain/be) seated|have a seat|"
    "(sit/sit down/perch/settle/plop down/rest) on (a chair/the bench/a stool/the sofa/the couch)|"
    "(lower yourself/sink/settle/ease/drop/slump) (into/onto) (a chair/a seat/an armchair)|"
    "=(seated/sitting) (pose/position)|take the weight off your feet|grab a chair|"
    "(take/find) (your/a) (place/seat) (at the table/on the bench/on a stool)|"
    "(park/seat/plant) yourself on a (chair/bench/stool)|"
    "sit (and rest~/for a rest/back/at a desk)|(flop/collapse) into a chair",
    "stand up": "get up|rise|get up from the (chair/floor/ground/seat)|"
    "(get/rise/come) to your feet|(stand/get) back up|straighten up|"
    "rise from (a seat/a crouch/sitting/your knees)|get out of the chair|pick yourself up|"
    "leave your seat|(get/climb/push yourself/haul yourself) (up/off/out) (of the sofa/the couch/"
    "the bench/the stool/the floor)|(get/jump/climb) back (on/onto/to) your feet|=on your feet|"
    "(rise/stand/get up) from (the sofa/the bench/a stool/a squat/where you sit)|"
    "(return/come back up) to standing|arise",
    "crouch": "crouch down|squat|squat down|duck|duck (down/for cover/low/out of sight)|"
    "take cover|"
    "(hunker/get/drop/stay/sink) (down low/low/into a crouch/into a squat/on your haunches)|"
    "(crouch/squat) (low/and hide~/and stay~ there)|=(low crouch/deep squat)|"
    "bend your knees deeply|lower your (body/hips) toward the ground|hunker down|"
    "hide behind a low wall|"
    "(get/go/duck/crouch/huddle) down (low/) behind (cover/a crate/a wall/a bush)|"
    "(squat/sit/rest) on your (heels/haunches)|(hold/stay in) a (low/deep) (squat/crouch)|"
    "make yourself small",
    "do squats": "=(squats/knee bends/squat reps/bodyweight squats)|"
    "squat (up and down/repeatedly)|(do/perform) (some/a set of/deep) (squats/knee bends)|"
    "exercise with squats|(squat/dip/sink) down and (rise~/stand~ up/come~ back up) (again/)|"
    "do (a/one) (squat/deep knee bend)|bend your knees and straighten~ up again|"
    "=(air squats/leg day)",
    "kneel": "kneel (down/on the floor/on one knee/to pray/before the king)|take a knee|genuflect|"
    "(get/go/drop/sink/fall) (down/) (on/to) (your knees/one knee)",
    "lie down": "(lie/lay) (down/flat) on (the floor/the ground/your back)|"
    "go to sleep on the floor|(stretch out/sprawl/recline/rest) on the (floor/ground)|"
    "=lying (down/flat)|play dead|(lie/lay yourself/settle/get) (down/flat) (on the grass/"
    "on the carpet/on your side/for a nap/to rest)|"
    "lower yourself (to/onto) the (floor/ground) and lie~ (flat/there)",
    "bend over": "bend (down/forward/at the waist/double)|(lean/stoop/fold) (over/forward/down)|"
    "(touch/reach for/bend to touch) your toes|stoop|double over|=(forward/toe) (bend/fold/touch)",
    "bow": "take a bow|bow (politely/deeply/to the audience/in greeting/respectfully/down)|"
    "curtsey|(give/make) a (deep/formal/polite) bow|greet with a bow|"
    "(bend/dip/incline) (at/from) the waist (in a bow/to show respect/in thanks)|"
    "bow (to the queen/at the curtain call/low/and straighten~ up)|"
    "acknowledge the applause with a bow",
    "pick something up": "pick up (a box/an object/a ball/a coin/the keys) (from the floor/)|"
    "(grab/lift/take/collect/retrieve/fetch) (something/it/a box/an item) (off/from) the (ground/"
    "floor)|(bend/stoop/reach/squat) down (to pick/and pick~) (it/something) up|"
    "scoop (it/something) up|lift a (box/crate)|=pick up|put (it/a box) down on the floor|"
    "gather what was dropped|(snatch/pluck/scoop/grab/pick) (a wallet/a pen/a stone/litter/"
    "a bag) (off/up from) the (pavement/floor/ground/grass)|"
    "(bend/stoop/crouch) to (get/collect/retrieve/lift) (something/a dropped key/a parcel)",
    "lunge": "do (lunges/a lunge)|lunge (forward/deeply)|step into a (deep/) lunge|"
    "=forward lunges|"
    "(take a long step/step out/stride forward) and (sink~/drop~) (low/the back knee)|"
    "do a (side/deep/fencer's) lunge",
    "stand on one leg": "(balance/stand) on (one/a single/the left/your left) (foot/leg)|"
    "stand like a (flamingo/stork)|=(one-legged/single-leg) (balance/stance)|"
    "hold one foot off the floor|(teeter/wobble/poise/perch) on one (foot/leg)|"
    "(lift/raise) one (foot/leg/knee) and (balance~/hold~ it)|=(tree pose/flamingo stance)",
}

_LIMBS = {
    "punch": "throw (a punch/punches/a jab/a hook/a cross)|box|jab|shadowbox|spar|fight|=boxing|"
    "punch with the left hand|(punch/strike/hit/jab) with (your/the) left (fist/hand/arm)|"
    "(throw/land/deliver) a left (jab/hook/cross/punch/straight)|=left (jab/hook/punch/cross)|"
    "(punch/hit/strike/slug/sock/thump) (the bag/someone/him/the air/an opponent) (with your left/"
    ")|(strike/lash out/attack) with (a fist/your fists)|swing (a/your left) fist|"
    "=left-handed punch|(deck/floor/clobber/pummel/whack/belt) (him/the target/"
    "an attacker) with (a fist/a punch/your left)|"
    "(throw/land/fire off) (a haymaker/an uppercut/a blow/a flurry of blows/a one-two)|"
    "=a (stiff/quick/hard/straight) left (to the jaw/to the face/)|"
    "(drive/thrust/shoot/snap) (a/your left/the left) fist (forward/out)|"
    "(work/hit) the (heavy/punching) bag|=(fistfight/a boxer sparring)",
    "kick": "=(front/high/karate/roundhouse/side) kick|"
    "(throw/do/deliver/land) a (high/hard/front/) kick|kick with the left foot|"
    "(kick/strike/lash out) with (your/the) left (foot/leg)|"
    "(kick/boot/punt) (the ball/a football/the door/it/someone) (hard/away/with your left foot/)|"
    "=left (leg/foot/footed/front) kick|"
    "(swing/snap/thrust) (a/your left) (foot/leg) (up/out/forward)|"
    "kick (forward/out/high/the air)|strike with a foot|give it a (kick/boot)|"
    "(kick/boot) (a door in/a can/a stone/an attacker/at chest height) (with the left leg/)|"
    "(throw/snap/fire) a (left/left-legged/left-footed) kick|"
    "(strike/hit/shoot) (the ball/the target) with your (foot/left foot/left boot)|"
    "=(martial arts/taekwondo/kung fu) kick",
    "wave": "wave (hello/goodbye/hi/farewell/at a friend/to the crowd/for attention/a hand)|"
    "greet someone (with a wave/)|wave with the left hand|wave (your/the) left (hand/arm)|"
    "say (hello/goodbye/hi/bye) (with a wave/with your left hand/)|"
    "give a (friendly/big/little) wave|(flag down/hail) a (taxi/friend)|"
    "=(left-handed/friendly) wave|wave (hello/goodbye) with your left|"
    "(raise/lift) (a/your left) hand and wave~ (it/)|"
    "(signal/greet/salute/see off) (a friend/the neighbours) by waving (your left hand/)|"
    "bid (farewell/goodbye) with a wave|(get/attract) attention by waving",
    "throw": "(throw/toss/hurl/pitch/fling/lob/chuck) (a ball/a rock/something/it/a spear/"
    "a grenade)|"
    "(throw/toss/hurl/pitch) (a ball/it/) with (the/your) left (hand/arm)|"
    "throw (overhand/overarm/far)|=(overhand/baseball/left-handed) (throw/pitch)|"
    "wind up and throw~|pass a football|(throw/hurl/fling/launch/heave/send) (a stone/a javelin/"
    "a snowball/a baseball/a dart) (overarm/into the distance/as far as you can/at a target)|"
    "(bowl/pitch) a fastball|=a (quarterback/pitcher) throws",
    "raise a hand": "raise the left hand|"
    "(raise/lift/put up/hold up) (one/your/your left) (hand/arm)|"
    "(raise/lift/stretch/hold) (one/the left/your left) (hand/arm) (overhead/high/in the air/up)|"
    "reach (up/up high/for a high shelf/overhead/for the top shelf) (with your left hand/)|"
    "put your hand up to ask a question|grab something (overhead/high up)|volunteer|(lift/raise/"
    "stick/put) your left (hand/arm) (above your head/high above the head/straight up/in the air)",
    "reach forward": "(reach/point) (out/forward/ahead) (with the left hand/with one arm/)|point|"
    "(extend/hold out/stretch out) (one/your/your left) (hand/arm) (in front/forward/)|"
    "(reach for/point at) (something/the door/it) (in front/with your left hand/)|offer a hand",
    "raise both arms": "(raise/lift/put/throw/hold) (both/your) (arms/hands) (up/overhead/"
    "in the air)|"
    "=(hands/arms) (up/overhead/above the head)|surrender|cheer|"
    "celebrate (with raised arms/a win)|reach for the (sky/ceiling) (with both hands/)|"
    "=victory pose|lift both hands above your head|(reach/stretch/thrust/extend/fling) both (arms/"
    "hands) (skyward/to the ceiling/high/straight up/over your head)|"
    "(put/stick) (them/your hands) up",
    "spread your arms": "(hold/stretch/put/extend/raise) (both/your) arms out (to the sides/wide/)|"
    "(spread/open) (both/your) arms (wide/sideways)|=(T-pose/arms outstretched)|make a T shape",
    "flap your arms": "flap (like a bird/your wings/both arms up and down)|fly like a bird|"
    "(pretend/try) to fly|beat your arms like wings",
    "drink": "(drink/sip/gulp/swig) (water/a soda/coffee/from a cup/from a bottle)|"
    "take a (sip/drink/swig)|(raise/bring/lift) a (cup/glass/mug) to your (mouth/lips)|"
    "(drink/sip/down/quaff/chug) (some tea/a beer/a glass of wine/from a mug/from a can)|"
    "quench your thirst|(have/knock back) a drink",
    "stretch": "stretch (your arms/your body/and yawn~/out/after waking up/your back/overhead)|"
    "yawn|(limber/loosen/warm) up|do (some/a few/morning) stretches|have a (good/big) stretch",
    "twist at the waist": "(twist/rotate/swivel) your (torso/upper body/trunk) (from side to side/"
    ")|"
    "=(torso/side/waist/trunk) twists|twist from side to side|(swing/turn/rotate/"
    "twist) your (shoulders/chest/torso) (left and right/one way and then the other/"
    "back and forth) (with feet planted/)|wring out your spine|loosen your back by twisting",
    "look around": "(look/glance/peer/gaze) (about/around you/from side to side/both ways/"
    "all around)|"
    "(scan/survey/search/check) (the room/the area/your surroundings/the horizon)|keep watch|"
    "(look/glance/check) (left and right/to either side/over each shoulder/this way and that)|"
    "turn your head (from side to side/to scan the room/both ways)|"
    "(take in/inspect/study) the (view/surroundings/scene)|search for someone in a crowd|"
    "=(lookout/looking about nervously)",
    "dance": "dance (around/to the music/happily/salsa/the twist/energetically/at a party/"
    "in place)|"
    "(boogie/groove/jive) (to the beat/down/)|bust (a move/some moves)|do (a little dance/a jig)|"
    "move to the (music/rhythm)|=(salsa/disco/party/swing) (dance/dancing/moves)|"
    "show off dance moves|"
    "dance (the cha-cha/a rumba/the charleston/with a partner/on the dance floor/to a song)|"
    "(shimmy/bop/sway and step~/shake it) to the (music/beat)|hit the dance floor|"
    "=(dancer/latin dance/choreography)",
    "swing a sword": "(slash/fight/strike/attack/thrust/parry) with a (sword/blade/sabre)|fence|"
    "duel|=(swordplay/sword fight/sword slash)|"
    "(wield/brandish/swing) (a blade/a katana/your sword)",
    "swing a golf club": "=golf (swing/drive/shot/)|play golf|tee off|hit a golf ball|"
    "(drive/strike/whack) (the/a) ball (down the fairway/off the tee/with a club)|"
    "take a swing with a (driver/golf club/nine iron)|=a golfer (swings/tees off)",
    "dribble a basketball": "(dribble/bounce) (a/the) ball|dribble|play basketball|"
    "(bounce/pat/dribble) a basketball (on the floor/with one hand/up and down/on the court)",
    "sweep the floor": "sweep|(sweep/mop/vacuum/clean) (the floor/up/with a broom)|rake leaves",
    "wipe a window": "(wash/wipe/clean/scrub/polish) (the windows/the glass/a wall/a mirror)",
    "push something": "push|(push/shove) (a heavy box/a cart/a crate/the door/against a wall/hard)",
    "laugh": "laugh (out loud/hard/at a joke/hysterically)|chuckle|giggle|burst out laughing",
    "cry": "weep|sob|cry (into your hands/bitterly)|burst into tears|wipe away tears",
    "shake hands": "=handshake|shake (someone's/his/her) hand|greet with a handshake",
}

LEXICON = _GETTING_ABOUT | _STYLES | _JUMPS | _LEVELS | _LIMBS
