"""Records silero-vad's timestamps for random scores and settings: `record_segments.py > segments.json`."""

import json
import random

from silero_vad.utils_vad import get_speech_timestamps_from_probs

CASES = 150
WINDOW = 512


def scores(count: int) -> str:
    """Runs of quiet, doubtful and loud windows. A digit stands for so many eighths, which float32 holds exactly."""
    text = ""
    while len(text) < count:
        text += random.choice("0012345678888") * random.choice([1, 1, 2, 3, 4, 5, 9, 20])
    return text[:count]


def case() -> dict:
    digits = scores(random.choice([1, 9, 40, 120, 120]))
    samples = len(digits) * WINDOW - random.randrange(WINDOW)
    threshold, longest = random.choice([0.5, 0.5, 0.3, 0.75]), random.choice([None, None, 0.9, 1.5])
    speech, silence, padding = (random.choice(ms) for ms in ([250, 0, 64], [100, 0, 400], [30, 0, 100, 333]))
    found = get_speech_timestamps_from_probs(
        [int(digit) / 8 for digit in digits],
        threshold=threshold,
        min_speech_duration_ms=speech,
        min_silence_duration_ms=silence,
        speech_pad_ms=padding,
        max_speech_duration_s=longest or float("inf"),
        audio_length_samples=samples,
    )
    lengths = {"min_speech": speech / 1000, "min_silence": silence / 1000, "padding": padding / 1000}
    settings = {"threshold": threshold, **lengths, "max_speech": longest}
    return {
        "settings": settings,
        "eighths": digits,
        "samples": samples,
        "found": [[it["start"], it["end"]] for it in found],
    }


if __name__ == "__main__":
    random.seed(1)
    print("[" + ",\n".join(json.dumps(case(), separators=(",", ":")) for _ in range(CASES)) + "]")
