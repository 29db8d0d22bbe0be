/** A name that the server has changed with FormerName goes on working, unless something else has taken it since. */

/** A member, a function or an enum's entry: its name comes first, and the text of its FormerName last. */
type Named = readonly [name: string, ...rest: unknown[]];

const aliasesByList = new WeakMap<readonly Named[], Map<string, number>>();

export function splitFormer(former: string): string[] {
    return former.split(/[;, ]/).filter(Boolean);
}

function aliasesOf(list: readonly Named[]): Map<string, number> {
    let aliases = aliasesByList.get(list);
    if (!aliases) {
        aliases = new Map(
            list.flatMap((item, i) => splitFormer(item[item.length - 1] as string).map((old) => [old, i] as const)),
        );
        for (const [name] of list) aliases.delete(name);
        aliasesByList.set(list, aliases);
    }
    return aliases;
}

/** -1 if nothing has or had that name. */
export function indexOfName(list: readonly Named[], name: string): number {
    return aliasesOf(list).get(name) ?? list.findIndex(([own]) => own === name);
}

/** Lets the keys of `values` be read by their former names too. Those are not enumerable. */
export function aliased<T extends Record<string, unknown>>(values: T, list: readonly Named[]): T {
    for (const [old, index] of aliasesOf(list)) {
        const [name] = list[index]!;
        if (name in values) Object.defineProperty(values, old, { get: () => values[name] });
    }
    return values;
}
