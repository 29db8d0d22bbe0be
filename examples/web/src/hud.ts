/** The page around the canvas: the match, the scores, health and chat. Players' words go in only as text nodes. */
import type { Client } from "troupe-client";
import type { ArenaScore, Game } from "./arena.js";

const UPDATE_MS = 100;
const LEADERS = 6;
const CHAT_LINES_MAX = 7;
const CHAT_BYTES_MAX = 200;
const KILL_BANNER_MS = 1200;
const RESULTS = { TEAM_RED: "Red wins", TEAM_BLUE: "Blue wins", TEAM_NONE: "A draw" };

export function element<Type extends HTMLElement = HTMLElement>(id: string): Type {
    return document.getElementById(id) as Type;
}

export function setText(id: string, text: string | number): void {
    const target = element(id);
    if (target.textContent !== String(text)) target.textContent = String(text);
}

function make(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
    const made = Object.assign(document.createElement(tag), { className });
    made.append(...children);
    return made;
}

export function showBanner(title: string, text = ""): void {
    setText("banner-title", title);
    setText("banner-text", text);
}

function addChatLine(className: string, ...parts: (Node | string)[]): void {
    const lines = element("chat-lines");
    lines.append(make("li", className, ...parts));
    if (lines.children.length > CHAT_LINES_MAX) lines.firstElementChild!.remove();
}

function byRank({ props: a }: ArenaScore, { props: b }: ArenaScore): number {
    return b.player_score - a.player_score || a.deaths - b.deaths || a.player_number - b.player_number;
}

export class Hud {
    private updatedMs = -Infinity;
    private killedMs = -Infinity;
    private lastNotice = "";
    private closeReason = "";

    constructor(private readonly client: Client<Game>) {
        client.each("ArenaState", (state) =>
            state.onCall("Chat", (speaker, text) => {
                const team = client.all("ArenaScore").find(({ props }) => props.player_name === speaker)?.props.team;
                addChatLine("", make("bdi", team ?? "", speaker), text);
            }),
        );
        client.each("ArenaPlayer", (player) =>
            player.onCall("Notice", (text) => {
                this.lastNotice = text;
                addChatLine("notice", text);
            }),
        );
        client.each("ArenaScore", (score) =>
            score.onChange("player_score", (kills, old) => {
                if (score === client.playerState && kills > old) this.killedMs = performance.now();
            }),
        );
        client.on("close", ({ reason }) => (this.closeReason = reason));

        const input = element<HTMLInputElement>("chat-input");
        input.addEventListener("keydown", ({ key }) => key === "Escape" && input.blur());
        element("chat-form").addEventListener("submit", (event) => {
            event.preventDefault();
            this.say(input.value.trim());
            input.value = "";
            input.blur();
        });
    }

    update(nowMs: number): void {
        if (nowMs - this.updatedMs < UPDATE_MS) return;
        this.updatedMs = nowMs;
        this.showMatch();
        this.showScores();
        this.showVitals();
        showBanner(...this.banner(nowMs));
    }

    private say(text: string): void {
        if (new TextEncoder().encode(text).length > CHAT_BYTES_MAX)
            return addChatLine("notice", "That line is too long");
        if (!text) return;
        this.client.controller
            ?.as("ArenaPlayer")
            ?.rpc.Say(text)
            .catch((error: Error) => addChatLine("notice", error.message));
    }

    private banner(nowMs: number): [title: string, text?: string] {
        const { client } = this,
            match = client.gameState?.as("ArenaState")?.props;
        if (client.state === "closed") return ["Disconnected", this.closeReason];
        if (client.state !== "ready") return ["Rejoining…"];
        if (match?.match_state === "WaitingPostMatch") return [RESULTS[match.winner], "The next round starts soon"];
        if (client.pawn?.as("Fighter")?.props.health === 0)
            return ["Down", this.lastNotice.endsWith("got you") ? this.lastNotice : ""];
        if (nowMs - this.killedMs > KILL_BANNER_MS) return [""];
        return ["Got one", `${client.playerState?.as("ArenaScore")?.props.player_score ?? 0} this round`];
    }

    private showMatch(): void {
        const match = this.client.gameState?.as("ArenaState")?.props;
        if (!match) return;
        const ticksLeft =
            match.match_state === "InProgress" ? Number(match.round_end_tick) - this.client.serverTick : 0;
        const seconds = Math.max(Math.ceil(ticksLeft / this.client.stats.tickHz), 0);
        setText("clock", `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, "0")}`);
        setText("round", `round ${match.round}`);
        setText("red-kills", match.team_kills[0]!);
        setText("blue-kills", match.team_kills[1]!);
    }

    private showScores(): void {
        const scores = this.client
            .all("ArenaScore")
            .filter(({ props }) => !props.is_away)
            .sort(byRank);
        const showsAll = element("scores").classList.contains("full");
        setText("player-count", `${scores.length} players`);
        element("score-rows").replaceChildren(
            ...scores.flatMap((score, rank) => {
                const { player_name, player_score, deaths, team } = score.props,
                    isOwn = score === this.client.playerState;
                if (rank >= LEADERS && !isOwn && !showsAll) return [];
                return make(
                    "tr",
                    isOwn ? "own" : "",
                    make("td", "", `${rank + 1}`),
                    make("td", team, player_name),
                    make("td", "", `${player_score}`),
                    make("td", "", `${deaths}`),
                );
            }),
        );
    }

    private showVitals(): void {
        const fighter = this.client.pawn?.as("Fighter")?.props,
            health = fighter?.health ?? 0;
        setText("health-text", health);
        element("health-bar").style.width = `${health}%`;
        element("health-bar").classList.toggle("low", health <= 40);
        for (const [id, item] of [
            ["rail", "ITEM_RAIL_CELL"],
            ["medkit", "ITEM_MEDKIT"],
        ] as const) {
            const count = fighter?.inventory.get(item) ?? 0;
            setText(`${id}-count`, count);
            element(id).classList.toggle("empty", count === 0);
        }
    }
}
