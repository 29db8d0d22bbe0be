/** Each sound is one falling or rising tone. A browser allows none before the player's first key or click. */

const SOUNDS = {
    shot: { shape: "square", fromHz: 720, toHz: 180, seconds: 0.09, gain: 0.025 },
    rail: { shape: "sawtooth", fromHz: 1800, toHz: 70, seconds: 0.35, gain: 0.07 },
    hit: { shape: "triangle", fromHz: 260, toHz: 90, seconds: 0.1, gain: 0.16 },
    death: { shape: "sawtooth", fromHz: 170, toHz: 30, seconds: 0.45, gain: 0.1 },
    pickup: { shape: "sine", fromHz: 520, toHz: 1250, seconds: 0.16, gain: 0.1 },
} as const;

export type Sound = keyof typeof SOUNDS;

let audio: AudioContext | undefined;
let isMuted = false;

export function allowSound(): void {
    audio ??= new AudioContext();
}

export function toggleMute(): void {
    isMuted = !isMuted;
}

export function playSound(name: Sound, volume: number): void {
    if (audio?.state !== "running" || isMuted || document.hidden || !(volume > 0)) return;
    const { shape, fromHz, toHz, seconds, gain } = SOUNDS[name],
        end = audio.currentTime + seconds;
    const tone = new OscillatorNode(audio, { type: shape, frequency: fromHz });
    const level = new GainNode(audio, { gain: gain * volume * volume });
    tone.frequency.exponentialRampToValueAtTime(toHz, end);
    level.gain.linearRampToValueAtTime(0, end);
    tone.connect(level).connect(audio.destination);
    tone.start();
    tone.stop(end);
}
