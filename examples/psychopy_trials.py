"""Show clips in PsychoPy and tell Affect Monitor about each trial. Not tried with PsychoPy itself.

Start `affect-monitor run`, then: python psychopy_trials.py clips/*.mp4
"""

import json
import random
import sys
from pathlib import Path

from psychopy import core, event, visual
from pylsl import StreamInfo, StreamOutlet

outlet = StreamOutlet(StreamInfo("PsychoPy", "Markers", 1, 0, "string", "psychopy-trials"))
if not outlet.wait_for_consumers(10):
    sys.exit("Nobody listens to the markers. Start `affect-monitor run` first.")
window = visual.Window(fullscr=True, color=0, units="norm")


def send(name, **fields):
    outlet.push_sample([json.dumps({"event": name, **fields})])


def ask(question):
    visual.TextStim(window, f"{question}\n\nPress 1 to 9.").draw()
    window.flip()
    return int(event.waitKeys(keyList=list("123456789"))[0])


send("context", brightness=0.5)  # the grey between clips, for the pupil's light correction
clips = sys.argv[1:]
for trial, clip in enumerate(random.sample(clips, len(clips)), start=1):
    movie = visual.MovieStim(window, clip, size=(1, 1), units="norm")
    # Sent on the flip, so that the stamp is that of the first frame. Add emotion="happy" unless
    # `affect-monitor stimuli` has analysed the clips.
    where = [0.25, 0.25, 0.5, 0.5]
    window.callOnFlip(send, "trial_start", trial=trial, stimulus=Path(clip).name, rect=where)
    while not movie.isFinished:
        movie.draw()
        window.flip()
    window.callOnFlip(send, "trial_end")
    window.flip()
    movie.unload()
    valence = ask("How did you feel, from very negative to very positive?")
    arousal = ask("How worked up were you, from very calm to very agitated?")
    send("rating", trial=trial, felt_valence=valence, felt_arousal=arousal)

core.wait(1)  # for the last marker to leave
core.quit()
