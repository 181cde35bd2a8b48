/**
 * Expressions by the sort of value that they are likely to have. `@sort` stands for another expression; `@@sort` for
 * one that may use the loop variables `k` and `v`; `#name` for one of the WORDS.
 */
export type Sort = keyof typeof LEAVES;

const lines = (text: string) => text.trim().split(/\s*\n\s*|\s+¦\s+/);

export const LEAVES = {
  string: lines(String.raw`
    "" ¦ "a" ¦ "b" ¦ "c" ¦ "abc" ¦ "Hello World" ¦ "a,b,,c" ¦ " pad " ¦ "1" ¦ "0" ¦ "2.50" ¦ "1e3" ¦ "-7" ¦ "true" ¦ "false"
    "True" ¦ "a\nb\n" ¦ "é" ¦ "e\u0301x" ¦ "日本語" ¦ "👩‍👩‍👧 ok" ¦ "<a&b>" ¦ "a/b/c.txt" ¦ "ß\t\"q\"" ¦ "__proto__" ¦ "https://"`),
  number: lines(`
    0 ¦ 1 ¦ 2 ¦ 3 ¦ -1 ¦ 7 ¦ 10 ¦ 255 ¦ 0.1 ¦ 0.2 ¦ 0.5 ¦ 1.5 ¦ -2.75 ¦ 1e-7 ¦ 1e21 ¦ 123456.789 ¦ 9007199254740991
    9007199254740993 ¦ 9223372036854775808 ¦ 12345678901`),
  small: lines("0 ¦ 0 ¦ 1 ¦ 1 ¦ 2 ¦ 3 ¦ 5 ¦ -1"),
  bool: lines("true ¦ false"),
  key: lines(`"a" ¦ "a" ¦ "b" ¦ "c" ¦ "z" ¦ 1`),
  strings: lines(`[] ¦ ["a"] ¦ ["b", "a", "b"] ¦ tolist(["x", "", "y"]) ¦ toset(["c", "a"]) ¦ compact([""])`),
  numbers: lines("[1] ¦ [3, 1, 2] ¦ tolist([10, 9, 10]) ¦ toset([2, 10, 1.5])"),
  sequence: lines(`[] ¦ [1, "a", true] ¦ [[1], [2, 3]] ¦ tolist([true, false]) ¦ toset([[10], [9]]) ¦ ["a", null]`),
  objects: lines(`[{ a = 1 }, { a = 2 }] ¦ tolist([{ a = "x", b = [1, 2] }]) ¦ toset([{ a = "y" }, { a = "x" }])`),
  mapping: lines(
    `{} ¦ { a = 1, b = "x" } ¦ tomap({ a = "x", c = "y" }) ¦ { a = { b = 1 }, b = [1] } ¦ tomap({ a = [1], b = [2] })`,
  ),
};

const TYPED_NULLS = lines(`
  null ¦ tostring(null) ¦ tonumber(null) ¦ tobool(null) ¦ (true ? null : tolist(["a"])) ¦ (true ? null : toset([1]))
  (true ? null : tomap({ a = 1 })) ¦ (true ? null : { a = 1 }) ¦ (true ? null : [1])`);

export const WORDS: Record<string, string[]> = {
  null: TYPED_NULLS,
  arithmetic: lines("+ ¦ - ¦ * ¦ / ¦ %"),
  comparison: lines("< ¦ <= ¦ > ¦ >= ¦ == ¦ !="),
  equality: lines("== ¦ !="),
  logic: lines("&& ¦ ||"),
  name: lines("a ¦ a ¦ b ¦ c"),
  verb: lines("%s ¦ %v ¦ %#v ¦ %q ¦ %5s ¦ %-5s| ¦ %.2s ¦ %t ¦ %[1]v%[1]v ¦ %%%v"),
  numberVerb: lines("%d ¦ %5d ¦ %03d ¦ %+d ¦ %x ¦ %X ¦ %o ¦ %b ¦ %f ¦ %.2f ¦ %8.3f ¦ %e ¦ %.1E ¦ %g ¦ %G ¦ %v ¦ %s"),
  pattern: lines(String.raw`"a" ¦ "[a-c]+" ¦ "(.)(b)?" ¦ "(?P<x>\\w)" ¦ "^$" ¦ "\\d*" ¦ "(" ¦ "(?i)H.l" ¦ "\\pL"`),
  network: lines(`"10.0.0.0/16" ¦ "192.168.1.7/24" ¦ "fd00:1::/48" ¦ "10.0.0.0/31" ¦ "10.0.0.1"`),
  time: lines(`"2020-02-29T23:59:59Z" ¦ "1999-12-31T12:00:00+05:30" ¦ "2020-13-01T00:00:00Z"`),
  textFunction: lines(`
    upper ¦ lower ¦ title ¦ trimspace ¦ chomp ¦ strrev ¦ base64encode ¦ urlencode ¦ urldecode ¦ md5 ¦ sha1 ¦ sha256
    base64sha256 ¦ basename ¦ dirname ¦ tostring`),
};

export const BRANCHES: Record<Sort, string[]> = {
  string: lines(
    `
    "§{@string}" ¦ "x-§{@string}" ¦ "ab§{@number}§{@bool}" ¦ "§{@string}:§{@any}" ¦ " a §{~ @string ~} b"
    "%{ if @bool }yes%{ else }§{@string}%{ endif }" ¦ "<%{ if @bool ~} §{@number}%{ endif }"
    "%{ for k, v in @sequence }§{k}=§{@@string},%{ endfor }" ¦ "[%{ for k, v in @mapping ~} §{v}%{ endfor }]"
    #textFunction(@string) ¦ #textFunction(@string) ¦ tostring(@any) ¦ join(@string, @strings) ¦ join("-", @strings, @sequence)
    format("#verb", @any) ¦ format("n=#numberVerb", @number) ¦ format("%s/%d", @string, @small) ¦ format(@string, @sequence...)
    substr(@string, @small, @small) ¦ replace(@string, @key, @string) ¦ replace(@string, "/(a|l)+/", "<$1>")
    trim(@string, @string) ¦ trimprefix(@string, @key) ¦ trimsuffix(@string, @key) ¦ indent(2, @string)
    jsonencode(@any) ¦ yamlencode(@any) ¦ base64decode(base64encode(@string)) ¦ coalesce(@string, @string)
    cidrsubnet(#network, abs(@small), abs(@small)) ¦ cidrhost(#network, @small) ¦ cidrnetmask(#network) ¦ uuidv5("dns", @string)
    timeadd(#time, "90m") ¦ formatdate("EEE, DD MMM YYYY hh:mm ZZZ", #time) ¦ textencodebase64(@string, "UTF-16LE")
    @strings[@small] ¦ element(@strings, @small)`.replaceAll("§", "$"),
  ),
  number: lines(`
    (@number #arithmetic (@number + 0)) ¦ (@number #arithmetic (@number + 0)) ¦ (@small #arithmetic 3) ¦ (-@number)
    (2 * @number - 0.1) ¦ length(@sequence) ¦ length(@mapping) ¦ length(@string) ¦ tonumber(@string) ¦ tonumber(@any)
    abs(@number) ¦ ceil(@number) ¦ floor(@number) ¦ signum(@small) ¦ min(@number, @number) ¦ max(@numbers...) ¦ sum(@numbers)
    pow(@small, @small) ¦ log(8, @small) ¦ parseint(@string, 16) ¦ index(@strings, @key) ¦ timecmp(#time, #time)
    @numbers[@small]`),
  small: lines("length(@strings) ¦ (@small + @small) ¦ (@bool ? 1 : 2)"),
  bool: lines(`
    (@bool #logic @bool) ¦ (@bool #logic @bool) ¦ (@bool #logic @any.a) ¦ (!@bool) ¦ (@number #comparison @number)
    (@small #comparison @small) ¦ (@any #equality @any) ¦ (@any #equality null) ¦ (@string #equality @string)
    (@strings #equality @strings) ¦ can(@any) ¦ can(@mapping.#name) ¦ can(no_such_function(@any)) ¦ tobool(@string)
    contains(@sequence, @any) ¦ contains(@strings, @key) ¦ startswith(@string, @string) ¦ endswith(@string, @key)
    strcontains(@string, @key) ¦ alltrue([@bool, @bool]) ¦ anytrue([@bool, @bool]) ¦ issensitive(@any)
    cidrcontains(#network, #network)`),
  key: lines("lower(@key)"),
  strings: lines(`
    [@string, @string] ¦ [@key, @key, @key] ¦ tolist([@string, @key]) ¦ toset([@key, @string, @key]) ¦ split(",", @string)
    split(@key, @string) ¦ keys(@mapping) ¦ sort(@strings) ¦ compact(@strings) ¦ distinct(@strings) ¦ concat(@strings, @strings)
    formatlist("%s=%v", @strings, @any) ¦ regexall(#pattern, @string) ¦ setunion(@strings, @strings) ¦ tolist(@strings)
    setintersection(@strings, @strings) ¦ setsubtract(@strings, @strings) ¦ toset(@strings) ¦ [for k, v in @strings : @@string]
    cidrsubnets(#network, @small, 2) ¦ matchkeys(@strings, @strings, @strings)`),
  numbers: lines(`
    [@number, @number] ¦ toset([@number, @number, @small]) ¦ tolist([@small, @number]) ¦ range(@small) ¦ range(@small, 4, 1.5)
    [for k, v in @numbers : @@number if @@bool]`),
  sequence: lines(`
    @strings ¦ @numbers ¦ @objects ¦ [@any] ¦ [@any, @any] ¦ tolist([@any, @any]) ¦ toset([@any, @any]) ¦ tolist(@sequence)
    tolist([@sequence, @sequence]) ¦ toset([@mapping, @mapping]) ¦ toset(@sequence) ¦ [for k, v in @sequence : @@any]
    [for k, v in @mapping : [k, v] if @@bool] ¦ @any[*] ¦ @objects[*].#name ¦ @objects.*.#name ¦ @objects[*].b[0]
    @objects[*].b[*] ¦ @mapping[*][@key] ¦ concat(@sequence, @sequence) ¦ flatten(@sequence) ¦ flatten([@any, [@sequence]])
    reverse(@sequence) ¦ slice(@sequence, @small, @small) ¦ chunklist(@sequence, @small) ¦ distinct(@sequence) ¦ values(@mapping)
    coalescelist(@sequence, @sequence) ¦ setproduct(@strings, @sequence) ¦ setunion(@sequence, @sequence)`),
  objects: lines(`
    [@mapping, @mapping] ¦ [{ a = @any, b = @sequence }] ¦ tolist([{ a = @string }, { a = @any }]) ¦ tolist([@mapping, @mapping])
    toset([{ a = @string, b = @numbers }, { a = @key, b = @numbers }]) ¦ csvdecode("a,b\\n1,2\\n")`),
  mapping: lines(`
    { a = @any } ¦ { a = @any, b = @any } ¦ { b = @string, a = @number } ¦ { (@key) = @any, c = @string } ¦ tomap(@mapping)
    tomap({ a = @any, b = @any }) ¦ tomap({ a = @strings, b = @strings }) ¦ { for k, v in @mapping : k => @@any }
    { for k, v in @sequence : @@key => v... } ¦ { for k, v in @strings : v => k if @@bool } ¦ merge(@mapping, @mapping)
    merge(@objects...) ¦ zipmap(@strings, @sequence) ¦ transpose({ a = @strings, b = @strings })`),
};

/** These suit every sort; `@same` is the sort that is wanted. */
export const GENERAL = lines(`
  (@bool ? @same : @same) ¦ (@bool ? @same : @same) ¦ (@bool ? @same : @any) ¦ (@bool ? null : @same) ¦ try(@same, @same)
  try(@mapping.#name, @same) ¦ [@same, @any][@small] ¦ { a = @same, b = @any }[@key] ¦ { a = @same }.a ¦ @mapping.#name
  @mapping[@key] ¦ @sequence[@small] ¦ @objects.*.a[0] ¦ lookup(@mapping, @key, @same) ¦ lookup(@mapping, @key)
  element(@sequence, @small) ¦ one(@sequence) ¦ one([@same]) ¦ coalesce(@same, @any) ¦ nonsensitive(@same)
  jsondecode(jsonencode(@same)) ¦ yamldecode(yamlencode(@same)) ¦ regex(#pattern, @string) ¦ ephemeralasnull(@same)`);

/** `local.u` is an unknown of unknown type. The rest have a type, and some have refinements. */
export const UNKNOWNS = lines(`
  local.u ¦ (tobool(local.u) ? null : @same) ¦ (tobool(local.u) ? null : @same) ¦ (tobool(local.u) ? @same : @same)`);
