/** Expressions over `SCHEMA` that a random one seldom hits. The real server supplies the answers. */
export const CORNERS = String.raw`
self.s ==
self.s = 'a'
self.s === 'a'
(self.i
self.i)
size(self.s
size(self.s self.s)
size(self.s,)
[1 2]
[1,,2]
[,]
{'a' 1}
{'a': 1 'b': 2}
self.b ? 1
self.b ? 1 2
self.b and self.b
self.
self..s
self.in
self.?1
self.s.size(
self.words[0
self.words[]
!-1
-!true
--1
---1
!!1
- 1
1.
1.e3
0X1F
1e
'a' 'b'
'unclosed
'\d'
r'\d'
b'\u0041'
'\ud800'
'''a'b'''
9223372036854775808
1e999
if
self.x-y
.self.i
.size('a')
has(self)
has(self.?s)
has(self.words[0])
has(self.typo)
has(self.s.x)
self.words.all(1, true)
self.words.map(a.b, 1)
self.words.all(a, a, true)
self.words.all(__result__, true)
self.words.all(w, 1)
self.words.filter(w, 1)
self.words.exists_one(w, w)
self.i.all(n, true)
self.words.all(self, self != '')
self.words.all(int, int != '')
self.?s.optMap(1, 2)
self.?s.optMap(w, 1)
self.?s.optFlatMap(w, 1)
[1, 'a']
[1, dyn(1)]
[[], [1]]
[[1], []]
[null, self.spec]
{1: 'a', 'b': 2}
{1: 'a', 1: 'b'}
{1.5: 'a'}[1.5]
{1: 'a'}[dyn(1.0)]
{1u: 'a'}[dyn(1)]
{true: 1}[true]
{'a': 1}[dyn(null)]
self.labels[dyn(1)]
self.labels[dyn(b'a')]
self.words[dyn(1.0)]
self.words[dyn(1.5)]
self.words[dyn('a')]
self.words[dyn(1u)]
[?1]
self.s == null
self.spec == null
self.wait == null
self.words == null
self.spec == self.spec.groups[0]
self.spec.groups[0] == self.spec.byName.only
self.spec.groups[0] == self.spec.groups[1]
self == oldSelf
self.spec == oldSelf.spec
dyn(self.spec) == {'a': 1}
dyn(self.labels) == {'app': 'web'}
{'app': 'web'} == self.labels
dyn(self.words) != 1
dyn(self.words) == 1
self.spec.groups[0].tags == ['b', 'a']
['b', 'a'] == self.spec.groups[0].tags
self.spec.groups[0].tags + ['a', 'z', 'z']
(self.spec.groups[0].ports + self.spec.groups[2].ports).map(p, p.?number.orValue(0))
(self.ratios + [2.0])[2]
size(dyn(self.spec.groups[0]))
'name' in dyn(self.spec.groups[0].ports[1])
dyn(self)['x-y']
dyn(self)['x__dash__y']
dyn(self).nothing
optional.of(self).wait.value() == duration('90m')
optional.of(self).x__dash__y.hasValue()
optional.of(self).whole.value()
[optional.of(self)].all(o, o.value().wait == duration('90m'))
[optional.of(self)].all(o, o.value() == self)
[optional.of(self)].all(o, self == o.value())
(self.b ? optional.of(self) : optional.none()).value().x__dash__y
self.?spec.optMap(s, s.groups[0].tags).value() == ['b', 'a']
self.?s.optMap(s, self.wait).value()
self.?s.optMap(s, 1u).value()
self.?s.optMap(s, [2.0]).value()
self.?s.optMap(s, {1: 2}).value()
self.?s.optMap(s, optional.of(1)).value()
self.?s.optMap(s, optional.none()).value()
self.?s.optMap(s, quantity('1')).value().isInteger() || true
self.?s.optMap(s, quantity('1')).hasValue()
self.?wait.value() == duration('90m')
self.?spec.groups[7].title.hasValue()
has(self.?spec.byName.nope.title)
has((self.b ? self.spec : self.spec).groups)
(self.b ? self.spec : self.spec).groups[self.zero].title
self.numbers[self.numbers[1]]
self.numbers[self.b ? 1 : 0]
self.labels[?self.absent].hasValue()
optional.ofNonZeroValue(self.spec.groups[2].steps).hasValue()
optional.none() == null
type(self)
type(self.either) == int
type(self.wait) == google.protobuf.Duration
type(self.wait) == duration
type(ip('::1')) == net.IP
type(url('/a'))
type(self.?s) == optional_type
type(type(1))
type(null) == null_type
dyn
int('x')
int(1e99)
duration(1)
duration(self.i)
timestamp(1e3)
string(b'\xff')
string(1e6) + string(123456.0) + string(1e21) + string(0.00001)
string(-0.0)
string(duration('1ns'))
uint(-0.5)
double('0x_1p1')
double('1__0')
0.0 / 0.0 < 1.0
dyn(0.0 / 0.0) < dyn('a')
0.0 / 0.0 == 0.0 / 0.0
9007199254740993 > 9007199254740992.0
dyn(9007199254740993) == 9007199254740992.0
-9223372036854775808 % -1
-9223372036854775808 / -1
'\uffff' < '😀'
dyn(null) < 1
dyn([1]) < dyn([2])
dyn(true) + 1
dyn(1.5) % 2
-dyn(duration('1s'))
-dyn(true)
!dyn(1)
size(dyn(1))
dyn(1).contains('a')
dyn(1).matches('a')
dyn(1).matches(self.mode)
dyn(1).find('a')
dyn('a').getHours()
dyn([1, 2]).join()
[dyn('a'), dyn(1)].join()
[dyn(1), dyn('a')].min()
[dyn(1), dyn(1.5)].sum()
[].sum()
[].min()
dyn(1) ? 1 : 2
dyn(1).orValue(2)
dyn(1).hasValue()
dyn(1) in ['a']
dyn([1]) in [1]
dyn(b'a') in [1]
'a'.matches('(')
'a'.find('(')
'a'.find('(' + '')
matches('(', 'a')
matches('a', '(')
'a'.matches('\\8' + '')
'a'.matches('[z-a]' + '')
'a'.matches('(?P<n' + '')
'a'.matches('(?=a)' + '')
'a'.matches('a{1001}' + '')
'a'.matches('\\pX' + '')
'a'.matches('[a' + '')
'a'.matches('a)' + '')
'a'.matches('*' + '')
'a'.matches('\\' + '')
'a'.matches('(?P<n>a)(?P<n>b)' + '')
'a\n'.matches('^a$')
'baaac'.findAll('a*')
'😀😀'.findAll('')
'%s'.format([])
'%s'.format([1, 2])
'%d'.format([1.5])
'%s'.format([self.spec])
'%s'.format([[optional.none()]])
'%s %s'.format([null, {'b': 1.0, 'a': [b'x', duration('1s')]}])
'%f %f %.0f %.0f'.format([-0.0, -0.0000001, 0.5, 1.5])
'%f %e'.format(['NaN', '-Infinity'])
'%f'.format([1.0 / 0.0])
'%e %e %.12e'.format([0.0, 0.00012345675, 5.0])
'%.2f'.format([1e21])
'%x'.format([-255])
'%b'.format([true])
'a'.reverse()
'\ufeff a\u0085'.trim()
format.byte().validate('').hasValue()
format.datetime().validate('2024-01-01t00:00:00x5z').hasValue()
format.qualifiedName().validate('/').value()
format.qualifiedName().validate('A/b/c').value()
format.dns1123Label().validate('a.b').value()
format.dns1035LabelPrefix().validate('1-').hasValue()
format.uri().validate('').value()
format.named('uuid').value() == format.uuid()
quantity('1') == quantity('1000m')
quantity('2') == quantity('1').add(1)
quantity('1').add(1) == quantity('2')
quantity('1').sign()
quantity('').isInteger()
quantity('1').x
url('/a').x
ip('::1').x
timestamp('2024-06-01T00:00:00Z').getHours('europe/paris')
timestamp('2024-06-01T00:00:00Z').getHours('US/Pacific')
timestamp('1800-06-01T00:00:00Z').getSeconds('Europe/Paris')
string(timestamp('0001-01-01T01:00:00+01:00'))
{'a': 1, 'b': 1}.transformMapEntry(k, v, {v: 1})
[1].transformMap(i, v, v > 0, v)
Thing{a: 1}
google.protobuf.Duration{seconds: 90, nanos: 5}
.google.protobuf.Duration{seconds: self.i} > duration('1s')
google.protobuf.Duration{seconds: 9223372036854775807}
google.protobuf.Duration{?seconds: optional.none(), ?nanos: optional.of(3)}
google.protobuf.Duration{second: 1}
google.protobuf.Duration{seconds: 'a'}
google.protobuf.Duration{seconds: 1 / 0}
google.protobuf.Duration{nanos: 3000000000}
google.protobuf.Timestamp{seconds: 1700000000, nanos: -1}
google.protobuf.Int32Value{value: 3} + 1
google.protobuf.Int64Value{} == null
google.protobuf.Int64Value{} + 'a'
google.protobuf.UInt32Value{value: 5000000000u}
google.protobuf.FloatValue{value: 1.333}
google.protobuf.StringValue{value: self.s}.size()
[google.protobuf.Int64Value{value: 1}, 2]
google.protobuf.Value{}
google.protobuf.Value{number_value: 2.0}
google.protobuf.Value{null_value: google.protobuf.NullValue.NULL_VALUE}
google.protobuf.ListValue{values: [1, 9007199254740993]}
google.protobuf.ListValue{values: [dyn(b'a'), dyn(duration('1m')), dyn({'a': [1u]})]}
google.protobuf.Struct{fields: {'a': 1}}.a
google.protobuf.Empty{} == google.protobuf.Empty{}
type(1) == google.protobuf.Int32Value
type([]) == google.protobuf.ListValue
google.protobuf.NullValue.NULL_VALUE
`
  .trim()
  .split("\n");
