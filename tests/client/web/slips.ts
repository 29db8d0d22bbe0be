/** Compiled against the gallery's generated types. tsc fails if a line that expects an error has none. */
import type { Client } from "troupe-client";
import type { Bust, Everything, Game, Statue, Visitor } from "./gallery.js";

export async function slips(client: Client<Game>, visitor: Visitor, bust: Bust, statue: Statue): Promise<unknown[]> {
    const count: number = await visitor.rpc.Count();
    const kept: Everything = await visitor.rpc.Keep({ ...visitor.props.kept, favourite: bust, huge: 1n });
    const parent: Statue = bust;
    const polish: number = statue.is("Bust") ? 1 : statue.interpolated("polish");
    visitor.onCall("Double", (number) => Promise.resolve(2 * number));
    visitor.onChange("numbers", (numbers, old) => numbers.length - old.length);
    client.input.axis("Lean", 1);

    // @ts-expect-error A misspelt RPC.
    await visitor.rpc.Cuont();
    // @ts-expect-error An argument of the wrong type.
    await visitor.rpc.Count("1");
    // @ts-expect-error A missing argument.
    await visitor.rpc.Measure();
    // @ts-expect-error The server calls this one.
    await visitor.rpc.Double(1);
    // @ts-expect-error A reply of the wrong type.
    visitor.onCall("Double", () => "two");
    // @ts-expect-error A misspelt property.
    visitor.onChange("nubmers", () => undefined);
    // @ts-expect-error Only the server writes properties.
    visitor.props.lean = 1;
    // @ts-expect-error A property that does not replicate.
    void visitor.props.dash;
    // @ts-expect-error An entry that the enum lacks.
    await visitor.rpc.Keep({ ...kept, style: "STYLE_GOTHIC" });
    // @ts-expect-error A reference of the wrong class.
    await visitor.rpc.Keep({ ...kept, favourite: visitor });
    // @ts-expect-error A parent is not its subclass.
    const child: Bust = statue;
    // @ts-expect-error A misspelt class.
    client.all("Statute");
    // @ts-expect-error A misspelt action.
    client.input.action("Dosh", true);
    return [count, parent, polish, child];
}
