// Terraform reads YAML 1.1 as libyaml does. The YAML libraries for Node follow 1.2: they refuse files that
// Terraform accepts, such as a bracketed list that is not indented, and read others differently.
import { yamlError } from "./cursor.ts";
import { type ScalarStyle, type Token, type TokenKind, tokenise } from "./tokens.ts";

export interface Scalar {
  readonly kind: "scalar";
  readonly text: string;
  readonly style: ScalarStyle;
}

type Entry = readonly [key: YamlNode, value: YamlNode];

type Content =
  | Scalar
  | { readonly kind: "alias"; readonly name: string }
  | { readonly kind: "sequence"; readonly items: readonly YamlNode[] }
  | { readonly kind: "mapping"; readonly entries: readonly Entry[] };

export interface YamlNode {
  readonly content: Content;
  readonly line: number;
  readonly anchor?: string | undefined;
  /** A standard tag is in its short form, such as "!!str". */
  readonly tag?: string | undefined;
}

const MAX_DEPTH = 1000;
const EMPTY: Scalar = { kind: "scalar", text: "", style: "plain" };

export function parseYaml(source: string): YamlNode {
  return new Parser(tokenise(source)).document();
}

class Parser {
  private readonly tokens: readonly Token[];
  private position = 0;
  private depth = 0;

  constructor(tokens: readonly Token[]) {
    this.tokens = tokens;
  }

  document(): YamlNode {
    if (this.at("end")) throw yamlError(this.next.line, "should start a document, but the text has none");
    const hasDirectives = this.at("directive");
    for (let directive = this.take("directive"); directive; directive = this.take("directive")) {
      const known = /^%(?:YAML[ \t]+1\.1|TAG[ \t]+!\S*[ \t]+\S+)[ \t]*(?:#.*)?$/.test(directive.text);
      if (!known) throw yamlError(directive.line, "has a directive other than %YAML 1.1 or %TAG");
    }
    if (hasDirectives && !this.at("---")) throw yamlError(this.next.line, "should be ---");
    const root = this.take("---") ? this.optional(["directive", "---", "...", "end"]) : this.node();
    while (this.take("..."));
    if (this.at("---")) throw yamlError(this.next.line, "starts a second document, but only one is allowed");
    this.expect("end", "has more after the end of the document; check its indentation");
    return root;
  }

  private get next(): Token {
    return this.tokens[this.position] ?? { kind: "end", text: "", line: this.tokens.at(-1)?.line ?? 1 };
  }

  private at(kind: TokenKind): boolean {
    return this.next.kind === kind;
  }

  private take(kind: TokenKind): Token | undefined {
    return this.at(kind) ? this.tokens[this.position++] : undefined;
  }

  private expect(kind: TokenKind, problem: string): void {
    if (!this.take(kind)) throw yamlError(this.next.line, problem);
  }

  private empty(): YamlNode {
    return { content: EMPTY, line: this.next.line };
  }

  /** A node, which is empty if one of `followers` comes first. */
  private optional(followers: readonly TokenKind[], inBlockMapping = false): YamlNode {
    return followers.includes(this.next.kind) ? this.empty() : this.node(inBlockMapping);
  }

  private node(inBlockMapping = false): YamlNode {
    const { line } = this.next;
    const alias = this.take("alias");
    if (alias) return { content: { kind: "alias", name: alias.text }, line };
    const leading = this.take("anchor");
    const tag = this.take("tag")?.text.replace(/^!<tag:yaml\.org,2002:(.*)>$/, "!!$1");
    const anchor = (leading ?? this.take("anchor"))?.text;
    if (++this.depth > MAX_DEPTH) throw yamlError(line, `is nested more than ${MAX_DEPTH} levels deep`);
    const content = this.content(inBlockMapping) ?? (anchor || tag ? EMPTY : undefined);
    this.depth--;
    if (!content) throw yamlError(line, "lacks a value");
    return { content, line, anchor, tag };
  }

  private content(inBlockMapping: boolean): Content | undefined {
    const { kind, text } = this.next;
    if (kind === "plain" || kind === "quoted" || kind === "block") {
      this.position++;
      return { kind: "scalar", text, style: kind };
    }
    if (inBlockMapping && kind === "-") return { kind: "sequence", items: this.blockItems(["-", "?", ":", "dedent"]) };
    if (this.take("sequence")) {
      const items = this.blockItems(["-", "dedent"]);
      this.expect("dedent", "should be an item of the list above it; check its indentation");
      return { kind: "sequence", items };
    }
    if (this.take("mapping")) {
      const entries: Entry[] = [];
      while (this.take("?")) entries.push(this.entry(["?", ":", "dedent"], true));
      this.expect("dedent", "should be a key of the mapping above it; check its indentation");
      return { kind: "mapping", entries };
    }
    if (this.take("[")) return { kind: "sequence", items: this.separated("]", () => this.flowItem()) };
    if (this.take("{")) return { kind: "mapping", entries: this.separated("}", () => this.flowEntry()) };
    return undefined;
  }

  private blockItems(followers: readonly TokenKind[]): YamlNode[] {
    const items: YamlNode[] = [];
    while (this.take("-")) items.push(this.optional(followers));
    return items;
  }

  private entry(followers: readonly TokenKind[], inBlock: boolean): Entry {
    const key = this.optional(followers, inBlock);
    return [key, this.take(":") ? this.optional(followers, inBlock) : this.empty()];
  }

  private flowItem(): YamlNode {
    const key = this.take("?");
    if (!key) return this.node();
    return { content: { kind: "mapping", entries: [this.entry([":", ",", "]"], false)] }, line: key.line };
  }

  private flowEntry(): Entry {
    return this.take("?") ? this.entry([":", ",", "}"], false) : [this.node(), this.empty()];
  }

  private separated<T>(closer: "]" | "}", read: () => T): T[] {
    const items: T[] = [];
    while (!this.take(closer)) {
      items.push(read());
      if (!this.at(closer)) this.expect(",", `needs a comma or ${closer}`);
    }
    return items;
  }
}
