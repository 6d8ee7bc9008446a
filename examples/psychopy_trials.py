"""Show clips in PsychoPy and tell Affect Monitor about each trial. Not tried with PsychoPy itself.

Start `affect-monitor run`, then: python psychopy_trials.py clips/*.mp4
Escape ends the experiment, and marks the clip that was playing as not completed.
"""

import random
import sys
from pathlib import Path

from psychopy import event, visual

import monitor
from monitor.errors import MonitorError

WHERE = [0.25, 0.25, 0.5, 0.5]  # the clip's left, top, width and height on the screen


def show(affect, window, trial, clip):
    movie = visual.MovieStim(window, clip, size=(1, 1), units="norm")
    movie.draw()
    window.flip()
    # The trial starts after the flip, with the first frame. Add emotion="happy" unless
    # `affect-monitor stimuli` has analysed the clips.
    with affect.trial(trial, stimulus=Path(clip).name, rect=WHERE):
        while not movie.isFinished:
            if event.getKeys(["escape"]):
                sys.exit("The experiment was broken off.")
            movie.draw()
            window.flip()
        window.flip()
    movie.unload()


def ask(window, question):
    visual.TextStim(window, f"{question}\n\nPress 1 to 9.").draw()
    window.flip()
    return int(event.waitKeys(keyList=list("123456789"))[0])


def run(affect, window, clips):
    affect.mark("context", brightness=0.5)  # the grey between clips, for the pupil's correction
    for trial, clip in enumerate(random.sample(clips, len(clips)), start=1):
        show(affect, window, trial, clip)
        valence = ask(window, "How did you feel, from very negative to very positive?")
        arousal = ask(window, "How worked up were you, from very calm to very agitated?")
        affect.mark("rating", trial=trial, felt_valence=valence, felt_arousal=arousal)


if __name__ == "__main__":
    try:
        with monitor.connect() as affect:
            window = visual.Window(fullscr=True, color=0, units="norm")
            try:
                run(affect, window, sys.argv[1:])
            finally:
                window.close()
    except MonitorError as error:  # trials that nobody records would be wasted
        sys.exit(f"The experiment has stopped. {error}")
