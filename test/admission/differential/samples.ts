const words = (text: string) => text.trim().split(/\s+/);

/** Valid and nearly valid text for each format. */
export const FORMATS = {
  bsonobjectid: words(
    "507f1f77bcf86cd799439011 507F1F77BCF86CD799439011 507f1f77bcf86cd79943901 507f1f77bcf86cd79943901g",
  ),
  uri: [
    ...words("https://a.example/b?c#d /path a/b mailto:a@b http://[::1]:80 http://a:b * //a http://a/%zz :a"),
    "http://a b",
  ],
  email: [
    ...words(
      String.raw`a@b a.b@c.d a..b@c .a@b a@b. a@ @b "a"@b ""@b a@[1.2.3.4] a@[1.2] é@ü a@b,c@d <a@b> a@b@c g:a@b; g:;`,
    ),
    "A B <a@b>",
    '"A, B" <a@b>',
    "a@b (c)",
    "a@b (c",
    " a@b ",
    "a b@c",
    "a@ b",
    "A <a@b",
    "A. B <a@b> (c)",
  ],
  hostname: [
    ...words("a a-b a-b-c a.b a.bc a.b.example 1.2.3.4 -a a- a_b é.example a..bc a.bc. a+b x.y-z.com"),
    "a".repeat(64),
  ],
  ipv4: words("1.2.3.4 01.2.3.004 1.2.3 256.1.1.1 ::ffff:1.2.3.4 ::1 1.2.3.4/8 0.0.0.0 1.2.3.4. 1.2.3.0000004"),
  ipv6: words(
    "::1 :: 1::2::3 ::ffff:1.2.3.4 ::ffff:01.2.3.4 1.2.3.4 fe80::1%eth0 1:2:3:4:5:6:7:8 00001::1 1:2:3:4:5:6:7::",
  ),
  cidr: words(
    "10.0.0.0/8 10.0.0.1/08 010.0.0.0/8 10.0.0.0/33 ::/0 ::1/129 10.0.0.0 00001::/64 10.0.0.0/+8 fe80::%a/64",
  ),
  mac: words(
    "00:11:22:33:44:55 00-11-22-33-44-55 0011.2233.4455 00:11:22:33:44 00:11-22:33:44:55 001122334455 00:11:22:33:44:55:66:77",
  ),
  uuid: words(
    "123e4567-e89b-12d3-a456-426614174000 123E4567E89B12D3A456426614174000 123e4567-e89b-12d3-a456-42661417400",
  ),
  uuid3: words("123e4567-e89b-32d3-0456-426614174000 123e4567-e89b-42d3-a456-426614174000"),
  uuid4: words(
    "123e4567-e89b-42d3-a456-426614174000 123e4567e89b42d3B456426614174000 123e4567-e89b-42d3-c456-426614174000",
  ),
  uuid5: words("123e4567-e89b-52d3-8456-426614174000 123e4567-e89b-52d3-7456-426614174000"),
  isbn: words("0321751043 978-0321751041 0321751044"),
  isbn10: words("0321751043 0-8044-2957-X 080442957x 978-0321751041"),
  isbn13: words("978-0321751041 9780321751042 0321751043"),
  creditcard: words("4111-1111-1111-1111 4111111111111112 5500x0000x0000x0004 378282246310005 1234"),
  ssn: [...words("123-45-6789 123456789 123-456789"), "123 45 6789"],
  hexcolor: words("#fff FFFFFF #ffff #ggg"),
  rgbcolor: [...words("rgb(0,10,255) rgb(0,0,256) rgb(00,0,0) RGB(0,0,0)"), "rgb( 1 , 2 , 3 )"],
  byte: ["", ...words("YQ== YWI= YWJj YQ Y=== YQ==YQ== -_-_")],
  password: ["", "x"],
  date: words("2024-02-29 2023-02-29 2024-1-01 2024-01-01T00:00:00Z 0000-01-01"),
  duration: ["", "3 days", "1h 30m", ...words("1h30m 0 1 -5s 1.5h 1w 2x 5minutes 1d")],
  "date-time": words(`2024-01-02T03:04:05Z 2024-01-02t03:04:05z 2024-01-02T03:04:05.123+02:00 2024-01-02T24:00:00Z
    2024-01-02T03:04:05 2024-01-02T03:04:60Z 2024-01-02`),
  "k8s-short-name": words("a-b A a.b"),
  "k8s-long-name": words("a.b A a..b"),
  "no-such-format": ["anything"],
};

export const STRINGS = [
  "",
  "a",
  "b",
  "ab",
  "abc",
  "A",
  "a-b",
  "héé",
  "😀😀",
  "a\n",
  "<&>",
  '"q"',
  "1",
  "50%",
  "abcdefgh",
  "\u00a0",
];
export const INTEGERS = [0, 1, 2, 3, 4, 5, 6, 10, -1, -4, 65, 2 ** 31, 9007199254740993n, -9223372036854775808n];
export const NUMBERS = [0, 1, 2, 3, -1, 0.5, 1.5, 0.3, -2.5, 2.0000000001, 1234567.5, 1e-7, 1e19, 1e25];
export const PATTERNS = [
  "^[a-z]+$",
  "^a",
  "b$",
  "(?i)^A",
  "^.{2}$",
  String.raw`^\d+%?$`,
  String.raw`^\pL*$`,
  "[[:upper:]]",
  "^(a|b|ab)$",
];
export const NAMES = [
  "a",
  "b",
  "c",
  "d",
  "name",
  "kind",
  "x-y",
  "a.b",
  "namespace",
  "constructor",
  "__proto__",
  "metadata",
];
export const ANYTHING = [null, true, 0, 1.5, "a", "", [], {}, [1], { a: 1 }, [{ a: null }], { z: { y: [null] } }];
