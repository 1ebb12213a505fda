// Which fields a config's form has. They follow from the declarations, and from the plugins that it names.

/** @typedef {{title: string, fields: Declaration[]}} Section */

const converterKeys = ["value.converter", "key.converter", "header.converter"];

/** @param {string} key @returns {Declaration} */
export const undeclared = (key) => ({ name: key, key, doc: "", type: "text", choices: [] });

/** Whether its value decides which other fields there are. @param {string} key */
export const shapesForm = (key) =>
  ["connector.class", "sink", "source", "decoder", "transforms", "predicates", ...converterKeys].includes(key) ||
  /^(transforms|predicates)\.[^.]+\.type$/.test(key);

/** @param {Catalog} catalog @param {Map<string, string>} config @returns {Section[]} */
export function sectionsOf(catalog, config) {
  const ofKind = (/** @type {string} */ kind) => catalog.plugins.filter((plugin) => plugin.kind === kind);
  /** @param {string} kind @param {string} key */
  const chosen = (kind, key) =>
    ofKind(kind).find(({ name, aliases }) => [name, ...aliases].includes(config.get(key)?.trim() ?? ""));

  const preset = chosen("preset", "connector.class");
  const isSource = preset ? preset.flags.includes("for_source") : config.get("connector.class") === "GraftSource";
  const hostKeys = catalog.host[isSource ? "source" : "sink"];
  const host = (/** @type {string[]} */ ...keys) => keys.flatMap((key) => hostKeys.filter((each) => each.key === key));

  /** The key that names a plugin, then that plugin's options. @param {string} kind @param {string} hostKey */
  function stage(kind, hostKey, alias = "") {
    const key = hostKey.replace("<alias>", () => alias);
    const plugin = chosen(kind, key);
    const prefix = alias ? key.slice(0, -"type".length) : `${key}.`;
    const fitting = ofKind(kind).filter(({ flags }) => key === "header.converter" || !flags.includes("for_headers"));
    const choices = fitting.map(({ name }) => name);
    return host(hostKey).flatMap((chooser) => [
      { ...chooser, key, choices, doc: plugin?.doc ?? chooser.doc },
      ...(plugin?.options ?? []).map((option) => ({ ...option, key: prefix + option.name })),
    ]);
  }

  /** @param {string} kind @param {string[]} hostOptions */
  function aliased(kind, ...hostOptions) {
    const aliases = new Set((config.get(`${kind}s`) ?? "").split(",").map((alias) => alias.trim()));
    return [...aliases].filter(Boolean).map((alias) => ({
      title: `The ${kind} ${alias}`,
      fields: [
        ...stage(kind, `${kind}s.<alias>.type`, alias),
        ...host(...hostOptions).map((each) => ({ ...each, key: each.key.replace("<alias>", () => alias) })),
      ],
    }));
  }

  const choices = ["GraftSink", "GraftSource", ...ofKind("preset").map(({ name }) => name)];
  const connectorClass = host("connector.class").map((each) => ({ ...each, choices }));
  const ownStages = preset
    ? [{ title: preset.aliases[0] ?? preset.name, fields: preset.options }]
    : [
        { title: "Source", fields: stage("source", "source") },
        { title: "Sink", fields: stage("sink", "sink") },
        { title: "Decoder", fields: stage("decoder", "decoder") },
      ];
  const sections = [
    {
      title: "Connector",
      fields: [...host("name"), ...connectorClass, ...host("topics", "topics.regex", "tasks.max")],
    },
    ...ownStages,
    { title: "Converters", fields: converterKeys.flatMap((key) => stage("converter", key)) },
    { title: "Transforms", fields: host("transforms", "predicates") },
    ...aliased("transform", "transforms.<alias>.predicate", "transforms.<alias>.negate"),
    ...aliased("predicate"),
    { title: "Errors", fields: hostKeys.filter(({ key }) => key.startsWith("errors.")) },
    { title: "Tuning", fields: hostKeys.filter(({ key }) => !/<|^(sink|source|decoder)$/.test(key)) },
  ];

  const seen = new Set();
  const isNew = (/** @type {Declaration} */ { key, of_worker }) => !of_worker && !seen.has(key) && seen.add(key);
  return sections
    .map(({ title, fields }) => ({ title, fields: fields.filter(isNew) }))
    .filter(({ fields }) => fields.length);
}
