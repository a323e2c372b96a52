import type { Schema } from "../../../codegen/schema/types.ts";

const text = (maxLength?: number): Schema => ({ type: "string", maxLength });
const list = (items: Schema, maxItems?: number, more?: Schema): Schema => ({ type: "array", items, maxItems, ...more });
const object = (properties: Record<string, Schema>, required?: string[]): Schema => ({
  type: "object",
  properties,
  required,
});
const integer: Schema = { type: "integer" };

const port = object({ name: text(12), note: text(70), number: integer }, ["name"]);
const group = object({
  title: text(33),
  tags: list(text(9), 4, { "x-kubernetes-list-type": "set" }),
  ports: list(port, 5, { "x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"] }),
  steps: list(integer, 6),
});

export const SCHEMA = object({
  s: text(40),
  long: text(300),
  empty: text(3),
  absent: text(17),
  free: text(),
  mode: { type: "string", enum: ["Fast", "Thorough"] },
  "x-y": text(5),
  namespace: text(21),
  i: integer,
  zero: integer,
  d: { type: "number" },
  whole: { type: "number" },
  b: { type: "boolean" },
  nothing: { type: "string", nullable: true, maxLength: 4 },
  either: { "x-kubernetes-int-or-string": true, maxLength: 8 },
  percent: { "x-kubernetes-int-or-string": true },
  wait: { type: "string", format: "duration" },
  when: { type: "string", format: "date-time" },
  day: { type: "string", format: "date" },
  blob: { type: "string", format: "byte", maxLength: 30 },
  words: list(text(11), 7),
  numbers: list(integer, 9),
  endless: list(port),
  ratios: list({ type: "number" }, 3),
  labels: { type: "object", additionalProperties: text(25), maxProperties: 8 },
  spec: object({ groups: list(group, 3), byName: { type: "object", additionalProperties: group, maxProperties: 2 } }),
});

const [http, dns] = [{ name: "http", number: 80, note: "the web, unencrypted" }, { name: "dns" }];

export const DATA = {
  s: "Hello, wörld 😀",
  long: "a-rather-long.text/that,goes,on ".repeat(4),
  empty: "",
  free: "10.0.0.0/8",
  mode: "Fast",
  "x-y": "xy",
  namespace: "default",
  i: 7,
  zero: 0,
  d: 2.5,
  whole: 3,
  b: true,
  nothing: null,
  either: 8080,
  percent: "50%",
  wait: "1h30m",
  when: "2024-02-29T23:59:59.5+01:00",
  day: "1969-07-20",
  blob: "aGVsbG8=",
  words: ["b", "a", "longer word", "a"],
  numbers: [3, 1, 0, -4],
  endless: [http],
  ratios: [1, 0.5],
  labels: { app: "web" },
  spec: {
    groups: [
      { title: "first", tags: ["a", "b"], ports: [http, dns], steps: [1, 2] },
      { title: "second group", tags: ["b", "a"], ports: [dns, http], steps: [2, 1] },
      { tags: ["c"], ports: [{ name: "dns", number: 53 }], steps: [] },
    ],
    byName: { only: { title: "x", tags: [], ports: [], steps: [5] } },
  },
};

const forms = (all: string) => all.trim().split(/\s*(?:\n| ¦ )\s*/);
const quoted = (all: string) => forms(all).map((each) => `'${each}'`);

/**
 * For each type, its leaves and its compound forms. `<type>` is a hole, `<x:type>` a hole in which the loop variable
 * `x` exists, and T, in both, any one type.
 */
const GRAMMAR: Record<string, [leaves: string[], compounds?: string[]]> = {
  bool: [
    forms(
      "true ¦ false ¦ self.b ¦ has(self.absent) ¦ has(self.s) ¦ has(self.nothing) ¦ has(self.labels.app) ¦ has(self.spec.byName.nope.title)",
    ),
    forms(`
      <bool> && <bool> ¦ <bool> || <bool> ¦ !(<bool>) ¦ <T> == <T> ¦ <T> != <T> ¦ <T> == <T> ¦ <dyn> == <T> ¦ <T> in [<T>, <T>]
      <int> < <int> ¦ <int> >= <double> ¦ <uint> > <int> ¦ <double> <= <double> ¦ <string> < <string> ¦ <bytes> >= <bytes>
      <duration> > <duration> ¦ <timestamp> <= <timestamp> ¦ <dyn> < <dyn> ¦ <bool> < <bool> ¦ <dyn> in <dyn> ¦ <dyn> && <bool>
      <string> in <strings> ¦ <int> in <ints> ¦ <string> in <map> ¦ <string> in ['a', 'Fast'] ¦ <dyn> in [1, 7, 8080] ¦ <int> in []
      <string>.startsWith(<string>) ¦ <string>.endsWith(<string>) ¦ <string>.contains(<string>) ¦ <string>.matches(<pattern>)
      matches(<string>, <pattern>) ¦ <dyn>.matches(<pattern>) ¦ <dyn>.startsWith(<dyn>) ¦ has(<port>.note) ¦ has(<group>.title) ¦ has(<dyn>.name)
      <ints>.all(n, <n:bool>) ¦ <strings>.exists(w, <w:bool>) ¦ <ports>.exists_one(p, <p:bool>) ¦ <map>.all(w, <w:bool>)
      self.spec.groups.all(g, <g:bool>) ¦ self.spec.groups.all(g, g.ports.all(p, p.name != p.note || <p:bool>)) ¦ <dyn>.all(v, <v:bool>)
      <strings>.all(n, w, <w:bool>) ¦ <map>.exists(k, w, k == w || <w:bool>) ¦ <ints>.existsOne(k, n, <n:bool>)
      <optional>.hasValue() ¦ <optional> == <optional> ¦ has(self.?spec.byName.only) ¦ <ints>.isSorted() ¦ <strings>.isSorted()
      sets.contains(<ints>, <ints>) ¦ sets.equivalent(<strings>, <strings>) ¦ sets.intersects(<strings>, <strings>)
      <group>.tags == <group>.tags ¦ <group>.ports == <group>.ports ¦ <group>.steps == <group>.steps ¦ type(<dyn>) == string
      isURL(<urlText>) ¦ isIP(<ipText>) ¦ isCIDR(<cidrText>) ¦ isQuantity(<quantityText>) ¦ ip.isCanonical(<ipText>) ¦ bool(<numeral>)
      <ip>.isLoopback() ¦ <ip>.isGlobalUnicast() ¦ <ip>.isLinkLocalUnicast() ¦ <ip>.isLinkLocalMulticast() ¦ <ip>.isUnspecified()
      <cidr>.containsIP(<ip>) ¦ <cidr>.containsIP(<ipText>) ¦ <cidr>.containsCIDR(<cidr>) ¦ <cidr>.containsCIDR(<cidrText>)
      <ip> == <ip> ¦ <cidr> != <cidr> ¦ <url> == <url> ¦ <quantity> == <quantity> ¦ <semver> == <semver> ¦ <format> == <format>
      <quantity>.isInteger() ¦ <quantity>.isLessThan(<quantity>) ¦ <semver>.isGreaterThan(<semver>) ¦ isSemver(<semverText>, <bool>)
      <format>.validate(<string>).hasValue() ¦ format.named(<string>).hasValue() ¦ optional.ofNonZeroValue(<T>).hasValue()`),
  ],
  int: [
    forms(
      "0 ¦ 1 ¦ 2 ¦ -1 ¦ 3 ¦ 12 ¦ 9007199254740993 ¦ 9223372036854775807 ¦ -9223372036854775808 ¦ self.i ¦ self.zero",
    ),
    forms(`
      <int> + <int> ¦ <int> - <int> ¦ <int> * <int> ¦ <int> / <int> ¦ <int> % <int> ¦ -(<int>) ¦ <ints>[<int>] ¦ <port>.number
      size(<string>) ¦ <bytes>.size() ¦ <strings>.size() ¦ size(<map>) ¦ size(<dyn>) ¦ <ports>.size() ¦ <dyn> + <int>
      int(<double>) ¦ int(<numeral>) ¦ int(<uint>) ¦ int(<timestamp>) ¦ int(<duration>) ¦ int(<dyn>)
      <ints>.sum() ¦ <ints>.min() ¦ <ints>.max() ¦ <ints>.indexOf(<int>) ¦ <strings>.lastIndexOf(<string>) ¦ <ints>[?<int>].orValue(<int>)
      <string>.indexOf(<string>) ¦ <string>.lastIndexOf(<string>) ¦ <string>.indexOf(<string>, <int>) ¦ <string>.lastIndexOf(<string>, <int>)
      <timestamp>.getFullYear() ¦ <timestamp>.getDayOfYear(<zone>) ¦ <timestamp>.getHours(<zone>) ¦ <timestamp>.getDayOfWeek()
      <timestamp>.getMilliseconds() ¦ <timestamp>.getMonth() ¦ <timestamp>.getDate(<zone>) ¦ <duration>.getMinutes() ¦ <duration>.getMilliseconds()
      <quantity>.asInteger() ¦ sign(<quantity>) ¦ <quantity>.compareTo(<quantity>) ¦ <ip>.family() ¦ <cidr>.prefixLength()
      <semver>.minor() ¦ <semver>.compareTo(<semver>) ¦ <ints>.first().orValue(<int>)`),
  ],
  uint: [
    forms("0u ¦ 1u ¦ 7u ¦ 18446744073709551615u"),
    forms(
      "<uint> + <uint> ¦ <uint> - <uint> ¦ <uint> * <uint> ¦ <uint> / <uint> ¦ <uint> % <uint> ¦ uint(<int>) ¦ uint(<double>) ¦ uint(<numeral>)",
    ),
  ],
  double: [
    forms("0.0 ¦ 1.0 ¦ -2.5 ¦ 0.125 ¦ 1e6 ¦ 1234567.891 ¦ 1e-7 ¦ 1e300 ¦ 9223372036854775808.0 ¦ self.d ¦ self.whole"),
    forms(`
      <double> + <double> ¦ <double> - <double> ¦ <double> * <double> ¦ <double> / <double> ¦ -(<double>) ¦ double(<int>) ¦ double(<uint>)
      double(<numeral>) ¦ self.ratios.sum() ¦ self.ratios[<int>] ¦ <quantity>.asApproximateFloat() ¦ [<double>, <double>].max()`),
  ],
  string: [
    forms(`'' ¦ 'a' ¦ ',' ¦ 'ö' ¦ '😀' ¦ ' Two words\\t' ¦ 'uuid' ¦ 'a.b-' ¦ "a string of thirty characters." ¦ self.s ¦ self.long ¦ self.empty
      self.absent ¦ self.mode ¦ self.x__dash__y ¦ self.__namespace__ ¦ self.labels.app ¦ self.words[2] ¦ self.s ¦ self.mode`),
    forms(`
      <string> + <string> ¦ <strings>[<int>] ¦ <map>[<string>] ¦ <port>.name ¦ <port>.note ¦ <group>.title ¦ self.free ¦ self.nothing ¦ self.namespace
      string(<int>) ¦ string(<uint>) ¦ string(<double>) ¦ string(<bytes>) ¦ string(<duration>) ¦ string(<timestamp>) ¦ string(<dyn>) ¦ string(<bool>)
      <string>.lowerAscii() ¦ <string>.upperAscii() ¦ <string>.trim() ¦ <string>.charAt(<int>) ¦ <string>.substring(<int>) ¦ <string>.substring(<int>, <int>)
      <string>.replace(<string>, <string>) ¦ <string>.replace(<string>, <string>, <int>) ¦ <strings>.join() ¦ <strings>.join(<string>) ¦ <strings>.min()
      <string>.find(<pattern>) ¦ strings.quote(<string>) ¦ <optional>.orValue(<string>) ¦ <optional>.value() ¦ <dyn>.lowerAscii()
      '%s and %d'.format([<T>, <int>]) ¦ '%f %.1f %.0f'.format([<double>, <double>, <double>]) ¦ '%e'.format([<double>]) ¦ <template>.format([<dyn>])
      '%x %X %o %b'.format([<string>, <int>, <uint>, <int>]) ¦ string(<ip>) ¦ string(<cidr>)
      <url>.getHost() ¦ <url>.getHostname() ¦ <url>.getPort() ¦ <url>.getScheme() ¦ <url>.getEscapedPath() ¦ '%s'.format([<url>.getQuery()])`),
  ],
  bytes: [forms("b'' ¦ b'abc' ¦ b'\\303\\266' ¦ self.blob"), forms("<bytes> + <bytes> ¦ bytes(<string>)")],
  duration: [
    forms("duration('0s') ¦ duration('1.5h') ¦ duration('-90m') ¦ duration('1ns') ¦ duration('2562047h') ¦ self.wait"),
    forms(
      "<duration> + <duration> ¦ <duration> - <duration> ¦ <timestamp> - <timestamp> ¦ duration(<durationText>) ¦ [<duration>, <duration>].sum()",
    ),
  ],
  timestamp: [
    forms("timestamp('2000-01-01T00:00:00Z') ¦ timestamp('9999-12-31T23:00:00.123456789Z') ¦ self.when ¦ self.day"),
    forms(
      "<timestamp> + <duration> ¦ <duration> + <timestamp> ¦ <timestamp> - <duration> ¦ timestamp(<int>) ¦ timestamp(<timeText>)",
    ),
  ],
  ints: [
    forms("[1, 2, 3] ¦ [0] ¦ self.numbers ¦ self.spec.groups[2].steps"),
    forms(`
      [<int>, <int>] ¦ <ints> + <ints> ¦ <ints>.filter(n, <n:bool>) ¦ <strings>.map(w, <w:int>) ¦ <ints>.map(n, <n:bool>, <n:int>) ¦ <group>.steps
      <ints>.transformList(k, n, k + <n:int>) ¦ <ints>.sort() ¦ <ints>.reverse() ¦ <ints>.slice(<int>, <int>) ¦ [<ints>, <ints>].flatten() ¦ lists.range(<int> % 9)`),
  ],
  strings: [
    forms("['a', 'b'] ¦ ['a string of twenty-six chars'] ¦ self.words ¦ self.spec.groups[0].tags"),
    forms(`
      [<string>, <string>] ¦ [?<optional>, <string>] ¦ <strings> + <strings> ¦ <string>.split(<string>) ¦ <string>.split(<string>, <int>) ¦ <group>.tags
      <string>.findAll(<pattern>) ¦ <string>.findAll(<pattern>, <int>) ¦ <ports>.map(p, <p:string>) ¦ <strings>.filter(w, <w:bool>)
      <format>.validate(<string>).orValue([]) ¦ <strings>.distinct() ¦ <strings>.sortBy(w, size(w)) ¦ [<optional>, <optional>].unwrapOpt()`),
  ],
  // One entry at most, because the server visits a map in random order.
  map: [
    forms("self.labels ¦ {'a': 'b'}"),
    forms(
      "{<string>: <string>} ¦ {?'app': <optional>} ¦ <map>.transformMap(k, w, <w:string>) ¦ <map>.transformMapEntry(k, w, {w: k})",
    ),
  ],
  optional: [
    forms("self.?s ¦ self.?absent ¦ self.labels[?'app'] ¦ self.?spec.byName.nope.title ¦ optional.of('a')"),
    forms(`
      <map>[?<string>] ¦ <strings>[?<int>] ¦ <port>.?note ¦ optional.of(<string>) ¦ optional.ofNonZeroValue(<string>) ¦ <optional>.or(<optional>)
      <optional>.optMap(w, <w:string>) ¦ <optional>.optFlatMap(w, <w:optional>) ¦ optional.of(<port>).name ¦ <strings>.last()`),
  ],
  group: [forms("self.spec.groups[0] ¦ self.spec.groups[1] ¦ self.spec.groups[2]"), forms("self.spec.groups[<int>]")],
  ports: [forms("self.spec.groups[0].ports"), forms("<group>.ports ¦ <ports> + <ports> ¦ <ports>.filter(p, <p:bool>)")],
  port: [forms("self.spec.groups[0].ports[0] ¦ self.spec.groups[0].ports[1]"), forms("<ports>[<int>]")],
  dyn: [
    forms("self.either ¦ self.percent ¦ dyn(null) ¦ dyn(self.endless) ¦ dyn(self.labels)"),
    forms("dyn(<T>) ¦ dyn(<T>) ¦ <dyn> + <dyn> ¦ <dyn> * <dyn> ¦ <dyn>[<int>] ¦ <dyn>.app ¦ -(<dyn>)"),
  ],
  url: [["url('https://example.com')"], ["url(<urlText>)"]],
  ip: [["ip('10.1.2.3')"], forms("ip(<ipText>) ¦ <cidr>.ip()")],
  cidr: [["cidr(self.free)"], forms("cidr(<cidrText>) ¦ <cidr>.masked()")],
  quantity: [
    ["quantity('1Ki')"],
    forms("quantity(<quantityText>) ¦ quantity(<quantityText>) ¦ <quantity>.add(<quantity>) ¦ <quantity>.sub(<int>)"),
  ],
  semver: [["semver('1.2.3')"], forms("semver(<semverText>) ¦ semver(<semverText>, true)")],
  format: [
    forms(
      "dns1123Label ¦ dns1123SubdomainPrefix ¦ dns1035Label ¦ qualifiedName ¦ labelValue ¦ uri ¦ uuid ¦ byte ¦ date ¦ datetime",
    ).map((name) => `format.${name}()`),
  ],
  pattern: [
    [
      ...quoted("^[a-z]+$ ¦ o ¦ (?i)HELLO ¦ [^,]* ¦ ^.{3,5}$ ¦ \\\\w+\\\\b ¦ a|ö|$ ¦ \\\\pL{2} ¦ (a ¦ a**"),
      "self.mode",
      "'(' + self.mode",
    ],
  ],
  template: [
    quoted("%s ¦ %d%% ¦ %.2f ¦ %x ¦ %b ¦ %o ¦ % ¦ %.f ¦ %q ¦ %s%s ¦ none").flatMap((each) => [each, `(${each} + '')`]),
  ],
  zone: [quoted("UTC ¦ Europe/Paris ¦ America/St_Johns ¦ +05:30 ¦ -00:45 ¦ Mars/Olympus ¦ a:b")],
  numeral: [
    quoted(
      "12 ¦ -0 ¦ +7 ¦ 007 ¦ 1.5 ¦ .5e1 ¦ 1_000 ¦ 0x1p-2 ¦ 0x10 ¦ 1e999 ¦ -Inf ¦ nan ¦ True ¦ t ¦ 9223372036854775808",
    ).map((each) => `(${each} + '')`),
  ],
  durationText: [
    quoted("1h2m3.5s ¦ 0 ¦ 1d ¦ -.5us ¦ 1µs ¦ 5 ¦ +3m ¦ 2562048h ¦ 0.3333333333333h").flatMap((each) => [
      each,
      `${each} + ''`,
    ]),
  ],
  timeText: [
    quoted(
      "2024-02-30T00:00:00Z ¦ 2024-01-01t00:00:00z ¦ 2024-01-01T1:02:03,5-03:30 ¦ 0000-01-01T00:00:00Z ¦ 1969-12-31T23:59:59.999Z ¦ 2024-01-01T24:00:00Z",
    ).flatMap((each) => [each, `${each} + ''`]),
  ],
  urlText: [
    quoted(`https://user:pw@Example.com:8443/a b/ü?x=1&x=2&y=a+b#top ¦ /just/a/path ¦ relative ¦ //host/path ¦ mailto:me@example.com ¦ HTTP://[::1]:80/%2F
      https://a b/ ¦ https://h:port ¦ https://h/%zz ¦ https://h#f ¦ https://[1.2.3.4]/ ¦ https://[fe80::1%25en0] ¦ * ¦ ://x ¦ https://h/?a;b=1&c ¦ https://h:`),
  ],
  ipText: [
    quoted(`127.0.0.1 ¦ 0.0.0.0 ¦ 169.254.1.1 ¦ 224.0.0.9 ¦ 255.255.255.255 ¦ 10.0.0.01 ¦ 1.2.3 ¦ 1.2.3.4.5 ¦ 1..2.3 ¦ 256.1.1.1 ¦ :: ¦ ::1 ¦ FE80::1 ¦ ff02::1
      2001:db8:0:0:1:0:0:1 ¦ 2001:db8::1:0:0:1 ¦ ::ffff:1.2.3.4 ¦ 64:ff9b::1.2.3.4 ¦ fe80::1%eth0 ¦ 1::2::3 ¦ 12345:: ¦ 1:2:3:4:5:6:7 ¦ 1: ¦ host`),
  ],
  cidrText: [
    quoted(
      "10.0.0.0/8 ¦ 10.1.2.3/24 ¦ 0.0.0.0/0 ¦ 2001:db8::1/32 ¦ ::/0 ¦ 10.0.0.0/33 ¦ 10.0.0.0/08 ¦ 10.0.0.0 ¦ ::ffff:1.2.3.4/100 ¦ x/8",
    ),
  ],
  quantityText: [
    quoted(
      "1 ¦ 1000m ¦ 1.0 ¦ 1.5Gi ¦ -2k ¦ 1024 ¦ 1e3 ¦ 1E ¦ 9Ei ¦ 100Ti ¦ 0.0000000001 ¦ 9223372036854775807 ¦ 1K ¦ 1 Mi ¦ Mi ¦ . ¦ +.5 ¦ 1e ¦ 1e-12 ¦ 1.G",
    ),
  ],
  semverText: [
    quoted(
      "1.2.3 ¦ 1.10.0 ¦ 1.2.3-rc.1 ¦ 1.2.3-rc.a+b5 ¦ 1.2.3-01 ¦ v1.2 ¦ 01.2.3 ¦ 1 ¦ 1.2-x ¦ 1.2.3+ ¦ 1.x.3 ¦ 1..3",
    ),
  ],
};

const PRINTABLE = forms(
  "bool ¦ bool ¦ int ¦ int ¦ uint ¦ double ¦ string ¦ string ¦ bytes ¦ duration ¦ timestamp ¦ ints ¦ strings ¦ map",
);
const VARIABLE_TYPES = { n: "int", w: "string", p: "port", g: "group", v: "dyn" };

/** Seeded expressions over `SCHEMA`. Most are well typed; a few have a hole of the wrong type, or no types. */
export function expressions(seed: number, count: number): string[] {
  let state = seed;
  function random() {
    state = (Math.imul(state, 1664525) + 1013904223) | 0;
    return (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 0) / 2 ** 32;
  }
  const pick = (choices: string[]) => choices[Math.floor(random() * choices.length)];

  function build(type: string, depth: number, scope: string[]): string {
    const [leaves, compounds] = GRAMMAR[random() < 0.01 ? pick(PRINTABLE) : type];
    const variables = scope.filter((name) => VARIABLE_TYPES[name] === type);
    if (variables.length > 0 && random() < 0.6) return pick(variables);
    if (!compounds || depth <= 0) return pick(leaves);
    const form = random() < 0.06 ? `<bool> ? <${type}> : <${type}>` : pick(compounds);
    const shared = pick(PRINTABLE);
    const filled = form.replace(/<(?:(\w):)?(\w+)>/g, (_, variable, hole) =>
      build(
        hole === "T" ? shared : hole,
        depth - 1 - Math.floor(random() * 1.6),
        variable ? [...scope, variable] : scope,
      ),
    );
    return /^-| [^\w ]+ | in /.test(form) ? `(${filled})` : filled;
  }
  return Array.from({ length: count }, () => {
    const source = build(pick(PRINTABLE), 1 + Math.floor(random() * 3), []);
    return random() < 0.15 ? source.replace(/\bself\b/g, "dyn(self)") : source;
  });
}
