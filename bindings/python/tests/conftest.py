import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import melwright

PROJECT = Path(__file__).resolve().parents[3]
FIXTURES = PROJECT / "tests/fixtures"
JOB_MODELS = PROJECT / "bindings/kotlin/fixtures/jobs"
SPEECH = FIXTURES / "features/speech-16000.wav"


@pytest.fixture
def speech():
    return melwright.Audio.open(SPEECH).samples


def command(*words):
    return subprocess.run([sys.executable, "-m", "melwright", *map(str, words)], capture_output=True, text=True)


def tone(pitch, seconds):
    return 0.8 * np.sin(2 * np.pi * pitch * np.arange(round(seconds * 16000)) / 16000)
