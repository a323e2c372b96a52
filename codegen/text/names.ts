const LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const NAME = "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]";
const ENDS = "must start and end with an alphanumeric character";

interface Grammar {
  pattern: RegExp;
  message: string;
}

function grammar(source: string, rule: string, ...examples: string[]): Grammar {
  const shown = examples.map((example) => `'${example}', `).join(" or ");
  return {
    pattern: new RegExp(`^${source}$`),
    message: `${rule} (e.g. ${shown}regex used for validation is '${source}')`,
  };
}

const DNS_LABEL = grammar(
  LABEL,
  `a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', and ${ENDS}`,
  "my-name",
  "123-abc",
);
const SUBDOMAIN = grammar(
  `${LABEL}(\\.${LABEL})*`,
  `a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', and ${ENDS}`,
  "example.com",
);
const DNS_1035_LABEL = grammar(
  "[a-z]([-a-z0-9]*[a-z0-9])?",
  "a DNS-1035 label must consist of lower case alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character",
  "my-name",
  "abc-123",
);
const NAME_PART = grammar(
  NAME,
  `must consist of alphanumeric characters, '-', '_' or '.', and ${ENDS}`,
  "MyName",
  "my.name",
  "123-abc",
);
const LABEL_VALUE = grammar(
  `(${NAME})?`,
  `a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', and ${ENDS}`,
  "MyValue",
  "my_value",
  "12345",
);

function errors(text: string, maxBytes: number, { pattern, message }: Grammar): string[] {
  const matches = pattern.test(text);
  const tooLong = (matches ? text.length : Buffer.byteLength(text)) > maxBytes;
  const found = tooLong ? [`must be no more than ${maxBytes} characters`] : [];
  if (!matches) found.push(message);
  return found;
}

/** A `generateName` may end in a dash: the server swaps its last two characters for a letter before checking. */
const masked = (text: string, prefix: boolean): string =>
  prefix && text.length > 1 && text.endsWith("-") ? `${text.slice(0, -2)}a` : text;

export function dns1123LabelErrors(text: string, prefix = false): string[] {
  const name = masked(text, prefix);
  const dotted = name.includes(".") && SUBDOMAIN.pattern.test(name);
  return errors(name, 63, dotted ? { ...DNS_LABEL, message: "must not contain dots" } : DNS_LABEL);
}

export const dns1123SubdomainErrors = (text: string, prefix = false): string[] =>
  errors(masked(text, prefix), 253, SUBDOMAIN);

export const dns1035LabelErrors = (text: string, prefix = false): string[] =>
  errors(masked(text, prefix), 63, DNS_1035_LABEL);

export const labelValueErrors = (text: string): string[] => errors(text, 63, LABEL_VALUE);

/** For label keys, annotation keys and finalizers. */
export function qualifiedNameErrors(text: string): string[] {
  const slash = text.indexOf("/");
  const name = text.slice(slash + 1);
  if (name.includes("/")) {
    return [
      `a qualified name ${NAME_PART.message} with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')`,
    ];
  }
  const ofPrefix = slash < 0 ? [] : slash === 0 ? ["must be non-empty"] : dns1123SubdomainErrors(text.slice(0, slash));
  const ofName = name === "" ? ["must be non-empty", NAME_PART.message] : errors(name, 63, NAME_PART);
  if (ofPrefix.length + ofName.length === 0) return ofName;
  return [...ofPrefix.map((error) => `prefix part ${error}`), ...ofName.map((error) => `name part ${error}`)];
}
