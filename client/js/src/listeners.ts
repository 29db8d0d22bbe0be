import { report } from "./errors.js";

/** Stops a listener from being called again. */
export type Unsubscribe = () => void;

export type Listener = (...args: never[]) => unknown;

/** Listeners by name. One may add or remove others while it runs. */
export class Listeners {
    private readonly lists = new Map<string, readonly { listener: Listener; active: boolean }[]>();

    add(name: string, listener: Listener): Unsubscribe {
        if (typeof listener !== "function") throw new TypeError(`the listener for ${name} is not a function`);
        const entry = { listener, active: true };
        this.lists.set(name, [...(this.lists.get(name) ?? []), entry]);
        return () => {
            entry.active = false;
            this.lists.set(name, this.lists.get(name)?.filter((other) => other !== entry) ?? []);
        };
    }

    has(name: string): boolean {
        return Boolean(this.lists.get(name)?.length);
    }

    last(name: string): Listener | undefined {
        const list = this.lists.get(name);
        return list?.[list.length - 1]?.listener;
    }

    emit(name: string, ...args: unknown[]): void {
        for (const entry of this.lists.get(name) ?? []) {
            try {
                if (entry.active) entry.listener(...(args as never[]));
            } catch (error) {
                report(error);
            }
        }
    }
}
