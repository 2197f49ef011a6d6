"""Holds `melwright transcribe` against transformers: `transformers_text.py BINARY FOLDER MODEL AUDIO...`.

FOLDER is the export of MODEL, a name on the Hugging Face Hub. Each clip is under 30 s, or 20 s for a CTC model.
Whisper's tokens must equal those of greedy decoding, with timestamps, without, and translating. A CTC model's words
must be the same, at the same times. It needs torch, transformers, soundfile and soxr.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from typing import Any

import soundfile
import soxr
import torch
import transformers

RATE = 16000
# What was compared, melwright's answer, and transformers'.
Comparisons = Iterator[tuple[str, list, list]]


def whisper(command: list[str], model: Any, processor: Any, samples: Any) -> Comparisons:
    inputs = processor(samples, sampling_rate=RATE, return_tensors="pt", return_attention_mask=True)
    modes = [([], "transcribe", True), (["--no-timestamps"], "transcribe", False), (["--translate"], "translate", True)]
    for flags, task, timestamps in modes:
        theirs = model.generate(**inputs, task=task, return_timestamps=timestamps, num_beams=1)[0].tolist()
        lines = transcribe(command + flags)
        text = " ".join(line["text"] for line in lines)
        ours = [token for line in lines for token in line["tokens"]]
        yield f"{flags} {text}", ours, [token for token in theirs if token < model.generation_config.eos_token_id]


def ctc(command: list[str], model: Any, processor: Any, samples: Any) -> Comparisons:
    logits = model(**processor(samples, sampling_rate=RATE, return_tensors="pt")).logits[0]
    step = model.config.inputs_to_logits_ratio / RATE
    words = processor.decode(logits.argmax(-1), output_word_offsets=True).word_offsets
    theirs = [(it["word"], round(it["start_offset"] * step, 3), round(it["end_offset"] * step, 3)) for it in words]
    ours = [(word["text"], word["start"], word["end"]) for line in transcribe(command) for word in line["words"]]
    yield "words and times", ours, theirs


def transcribe(command: list[str]) -> list[dict]:
    done = subprocess.run([*command, "--json", "--tokens"], capture_output=True, text=True, check=True)
    return [json.loads(line) for line in done.stdout.splitlines()]


def main(binary: str, folder: str, name: str, *recordings: str) -> bool:
    is_whisper = transformers.AutoConfig.from_pretrained(name).model_type == "whisper"
    kind = transformers.AutoModelForSpeechSeq2Seq if is_whisper else transformers.AutoModelForCTC
    model, processor = kind.from_pretrained(name).eval(), transformers.AutoProcessor.from_pretrained(name)
    differs = False
    for recording in recordings:
        samples, rate = soundfile.read(recording, dtype="float32")
        samples = soxr.resample(samples, rate, RATE)
        with tempfile.NamedTemporaryFile(suffix=".wav") as clip, torch.no_grad():
            soundfile.write(clip.name, samples, RATE, "FLOAT")
            compare = whisper if is_whisper else ctc
            for what, ours, theirs in compare([binary, "transcribe", folder, clip.name], model, processor, samples):
                differs |= ours != theirs
                print(f"{len(ours)} equal" if ours == theirs else f"DIFFERENT\n  {ours}\n  {theirs}\n", recording, what)
    return differs


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
