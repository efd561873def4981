import type { Rule } from "../model/finding.js";
import { parseUnit } from "../model/units.js";
import { factorsIn } from "./factors.js";
import { semanticsRules as rules } from "./rules.js";
import { cued, matching, oneOf, type Reader } from "./statements.js";
import { codeOfWord, unitWords } from "./unit-words.js";

/*
 * What words say of a value beside its unit: "per month", "since boot", "excluding tax". None of it gives a field a
 * meaning. It is only held against what the other version says on the same topic, so each topic's answers must exclude
 * each other, and all the ways to word one answer must give the same one.
 */

export interface Qualifier {
  readonly rule: Rule;
  /** It is also said of text and records, such as a date. */
  readonly ofText?: boolean;
  readonly read: Reader;
}

const stem = (word: string): string => word.replace(/(?<=x)es$|s$/i, "").replace(/^(vat|gst)$/i, "tax");
const seconds = (word: string): number => Number(parseUnit(unitWords.get(word.toLowerCase()) ?? "")?.factor.times);

// "At most 5 calls per second" is a limit, and "updated daily" a schedule.
const NO_QUANTITY = String.raw`(?<!(?:\b\d[\d,.]*|once|twice) (?:\w+ ){0,2}|(?:updated|refreshed|calculated|computed|runs?) )`;
const PER = String.raw`(?:per[ -]|(?<=\w ?)/ ?)`;
const PERIODS = [
  "sec(?:ond)?",
  "min(?:ute)?",
  "h(?:ou)?r",
  "(?:day|night)",
  "week",
  "month",
  "quarter",
  "(?:year|annum)",
];
const ADVERBS = [
  "",
  "",
  "|hourly",
  "|daily|nightly",
  "|weekly",
  "|monthly",
  "|quarterly",
  "|yearly|annual(?:ly|i[sz]ed)?",
];
const PERIOD = oneOf(
  PERIODS.map(
    (period, at) => String.raw`(?:per[ -]|\w+ ?/ ?|(?:in|for|over) (?:an?|one|each) )${period}${ADVERBS[at]}`,
  ),
  `${NO_QUANTITY}…`,
);
const PER_AMOUNT = matching(
  String.raw`${NO_QUANTITY}${PER}(\d[\d,]*|hundred|thousand|mille|million)? ?([a-z]+)`,
  (count, word) => {
    const unit = parseUnit(codeOfWord(word) ?? "");
    const times =
      { hundred: 100, thousand: 1e3, mille: 1e3, million: 1e6 }[count] ?? Number(count.replaceAll(",", "") || 1);
    if (unit?.dimension === "s1" || unit?.dimension === "") return ["", undefined];
    if (!unit) return [`per ${stem(word)}`, times];
    return [`per ${unit.dimension}`, (times * Number(unit.factor.times)) / Number(unit.factor.per)];
  },
);

const SINCE =
  "(?:since|relative to|counted from|(?<=(?:seconds|millis|ms|minutes|hours|days|offset) )(?:from|after)) (?:the )?";
const BOOT = String.raw`(?:last |most recent )?(?:\w+ ){0,2}(?:(?:re)?boot(?:ed)?|power(?:ed)?[ -](?:on|up))|(?:device|system|host|machine) (?:was )?(?:start\w*|turned on)`;
const MIDNIGHT = "(?:local )?midnight|(?:start|beginning) of (?:the )?day";
const FILLERS = "(?:(?:\\d[\\d.,]* ?%|all|any|the|an?|applicable|sales|exclusive|inclusive) )*";
const CHARGES =
  "(tax(?:es)?|vat|gst|fees?|discounts?|refunds?|credits?|shipping|tips?|commissions?|interest|compression)";
const DAYS = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";

const OF_NUMBERS: readonly Reader[] = [
  // What it is counted for each of.
  cued(
    /per[ -]|price|cost/i,
    oneOf(["unit|item|piece", "order|invoice|shipment", "case|box|pack|carton|parcel|package", "pallet"], "per[ -]…"),
    oneOf(
      [
        "per[ -](?:unit|item|piece|order|case|box|pack|parcel)",
        "per[ -](?:\\d+ ?)?(?:k?g|kilo\\w*|grams?|lb|pound|oz|ounce|m?l|lit(?:re|er)|km|mile|met(?:re|er))",
        "per[ -](?:hour|day|night|week|month|year)|(?:hourly|daily|nightly|weekly|monthly|yearly|annual) (?:price|fee|cost|rate|charge)",
      ],
      `${NO_QUANTITY}…`,
    ),
    oneOf(["night|day", "stay|booking|reservation|trip"], `${NO_QUANTITY}per[ -]…`),
    oneOf(["room|vehicle|table", "person|guest|adult|passenger"], "per[ -]…"),
    oneOf(["user|seat|person", "account|team|organi[sz]ation|household"], "per[ -]…"),
    oneOf(
      ["request|call|query", "session|visit|connection", "user|visitor|customer|account"],
      `${NO_QUANTITY}per[ -]…`,
    ),
    oneOf(["message|event|record|row", "batch", "partition|shard"], `${NO_QUANTITY}per[ -]…`),
    oneOf(["impression", "click", "conversion|install"], `${NO_QUANTITY}per[ -]…`),
    oneOf(["core|v?cpu", "node|host|instance|vm|machine", "cluster"], "per[ -]…"),
    oneOf(["unit|per[ -]unit", "line total|total|extended"], "^(?:the )?… (?:price|cost)"),
  ),

  // Which kind of its unit it counts.
  cued(
    /days|hours|mile|ounce|gallon|pint|\bton/i,
    matching(
      "(?<!\\d )(?<!\\d (?:business|working) )(?:(business|working|work|trading|banking)[ -]?|(calendar) )?(days|hours)|(weekdays)",
      (work, calendar, unit, weekdays) => [
        unit || "days",
        work || weekdays ? "working" : "calendar",
        !(work || calendar || weekdays),
      ],
    ),
    matching("(?:(nautical|troy|fluid|imperial) )?(mile|ounce|gallon|pint)s?", (kind, unit) => [unit, kind, !kind]),
    oneOf(["metric tons?|tonnes?", "(?:short|us) tons?", "(?:long|imperial) tons?"]),
  ),
  cued(/cpu|processor|wall/i, oneOf(["cpu|processor", "wall(?:[ -]?clock)?"], "… (?:time|\\w*seconds)")),
  cued(
    /char|point|byte|octet|word|token|pixel|\b(px|pt|di?ps?|mm)\b|millimet|inch/i,
    oneOf(["characters|chars|code ?points", "bytes|octets", "words", "tokens"], "(?:in|number of) (?:unicode )?…"),
    oneOf(["pixels|px", "points|pt", "dips?|dp", "millimet\\w+|mm", "inches"], "(?:in|number of|unit is) …"),
  ),

  // Where it starts.
  cued(
    /since|relative|from|after|epoch|(unix|posix|gps|ntp|2000|windows|apple|cocoa) time/i,
    matching(
      String.raw`(gps|ntp|j2000|windows|apple|cocoa) (?:epoch|time)|${SINCE}[\w ,:.-]{0,32}?\b((?:1[6-9]|20)\d\d)(?:-[\w:-]+)?|((?:unix|posix) (?:epoch|time\w*)|${SINCE}epoch)`,
      (named, year, unix) => ["origin", named || year || (unix && 1970)],
    ),
    matching(
      String.raw`(?<=(?:seconds|millis|ms|minutes|hours|days|time|elapsed)\)? )since (?![^;]{0,40}(?:epoch|unix|\d{4}))\w+(?: \w+){0,2}`,
      () => ["origin", "an event"],
    ),
    matching(`${SINCE}(?:${BOOT}|${MIDNIGHT})(?![^;]{0,30}\\d{4})`, () => ["origin", "an event"]),
    oneOf(
      [BOOT, MIDNIGHT, "last|previous|prior|preceding", String.raw`(?:start|beginning) of|\w+ (?:start(?:ed)?|began)`],
      `${SINCE}…`,
    ),
  ),
  cued(
    /based|indexed|start|count|above|relative|clockwise/i,
    oneOf(
      [
        "(?:0|zero)[ -](?:based|indexed)|(?:start|count)\\w* (?:at|from|with) (?:0|zero)",
        "(?:1|one)[ -](?:based|indexed)|(?:start|count)\\w* (?:at|from|with) (?:1|one)",
      ],
      "…(?![.,]\\d)",
    ),
    oneOf(
      ["(?:mean )?sea level", "(?:the )?ground", "(?:the )?(?:wgs ?-?84 )?(?:reference )?ellipsoid"],
      "(?:above|relative to) …",
    ),
    oneOf(["clockwise", "(?:counter|anti)[ -]?clockwise"]),
  ),

  // What it takes in.
  cued(
    /[nx]cl|tax|vat|gst|fee|discount|refund|credit|ship|tip|commission|interest|compress|gross|\bnet/i,
    matching(String.raw`(?:(in)|ex)cl(?:\.|ud(?:es?|ing)|usive of)? ${FILLERS}([a-z]{3,})`, (within, what) => [
      `with ${stem(what)}`,
      !!within,
    ]),
    matching(`${CHARGES}[ -](?:is |are )?(?:(in)|ex)clu(?:ded|sive)`, (what, within) => [
      `with ${stem(what)}`,
      !!within,
    ]),
    matching(`with(out)? ${FILLERS}${CHARGES}`, (out, what) => [`with ${stem(what)}`, !out]),
    matching("inc\\.? (?:tax|vat|gst)", () => ["with tax", true]),
    matching(`(?:before |pre[ -]?|ex[ -])${FILLERS}(?:tax(?:es)?|vat|gst)`, () => ["with tax", false]),
    matching(`(?:(before |pre[ -]?|gross of )|after |post[ -]?|net of )${FILLERS}${CHARGES}`, (before, what) => [
      `after ${stem(what)}`,
      !before,
    ]),
    oneOf(["gross", "net"], String.raw`…(?! of)(?<=^(?:\w+(?: only)?\. )?[^.;]*)`),
    // Of a price, and not of pay, "net" leaves the tax out.
    matching("(?:(gross)|net) price", (gross) => ["with tax", !!gross]),
    matching("(?:(gross)|net) of (?:vat|gst|sales tax)", (gross) => ["with tax", !!gross]),
    oneOf(["compressed", "uncompressed|decompressed"]),
  ),

  // How it sums up.
  cued(
    /cumul|running|delta|increm|av(era)?g|mean|median|max|min|peak|\d/i,
    oneOf(["cumulative|running total", "delta|incremental|non-cumulative"]),
    matching(
      String.raw`(average|avg|(?<=^|the |[(,] ?)mean|mean(?= ?(?:[),.;]|$)))|(median)|p(50|75|9\d+)|(\d\d(?:\.\d+)?)th percentile`,
      (mean, median, p, nth) => ["statistic", mean ? "mean" : median ? 50 : (p || nth).replace(".", "")],
    ),
    oneOf(["average|avg|mean|median", "maximum|max|peak", "minimum|min"], "^(?:the )?…(?= (?!and|or|to)[a-z])"),
    // Four weeks pass for a month.
    matching(
      String.raw`(?:last|past|previous|trailing|rolling) (\d+)[ -](?:calendar )?(minute|hour|day|week|month|year)s?`,
      (count, unit) => ["window", Math.round(4 * Math.log((Number(count) * seconds(unit)) / seconds("month")))],
    ),
  ),

  // What its values stand for.
  cued(
    /tive|\d/i,
    matching(
      String.raw`(?:(positive)|negative) (?:\w+ )?(?:for|when|if|means?|indicates?|represents?|denotes?|is|are|=) ${FILLERS}([a-z]+(?: (?:in|out)(?= ?(?:[,;.)]|and|$)))?)`,
      (positive, what) => [`sign of ${stem(what)}`, !!positive],
    ),
    matching(String.raw`(?<![.\d])(-?\d\d?) ?(?:=|:|means) ([a-z]{2,}(?: [a-z]+){0,2})`, (code, label) => [
      `code of ${label}`,
      code,
    ]),
    matching(String.raw`(\d) ?(?:=|:|means|for|is|\() ?(${DAYS})`, (code, day) => [`day ${code}`, day]),
    matching(String.raw`(?:out of|scale (?:of|from) [01] ?(?:to|-|–)) ?(\d+)`, (top) => ["top mark", top]),
  ),
];

const ZONES: Readonly<Record<string, string>> = {
  UTC: "UTC|GMT|Zulu|utc|Etc/UTC|[Cc]oordinated [Uu]niversal [Tt]ime",
  "America/Los_Angeles": "P[SD]T|(?:US/)?Pacific(?!/)",
  "America/New_York": "E[SD]T|(?:US/)?Eastern(?! Europe)",
  "Europe/Berlin": "CES?T|Central European|Europe/(?:Paris|Amsterdam|Madrid|Rome)",
  "Asia/Tokyo": "JST",
};

/** What a rate is counted per. */
export const RATE: Qualifier = {
  rule: rules.meaningChanged,
  read: cued(/per[ -]|\/|ly\b|annual|(in|for|over) (an?|one|each) /i, PERIOD, PER_AMOUNT),
};

export const qualifiers: readonly Qualifier[] = [
  RATE,
  { rule: rules.meaningChanged, read: (text) => OF_NUMBERS.flatMap((read) => read(text)) },
  { rule: rules.scaleChanged, read: factorsIn },
  {
    // Any other range is a limit, which may move.
    rule: rules.scaleChanged,
    read: cued(
      /0/,
      matching(
        String.raw`(?<![.-])0(?:\.0+)?%?(?: \([^)]*\))? ?(?:to|and|-|–|\.\.|,) ?(1|100|255)(?:\.0+)?(?![.,]\d)`,
        (top) => ["whole", top],
      ),
    ),
  },
  {
    // Symbols that give no unit alone.
    rule: rules.unitChanged,
    read: matching(
      String.raw`(?<=[(\[]|[Ii]n )(dB[mWi]|[mkMG]?[AW]h|MW|mW|k?cal|[mu]?(?:g|mol)/[dm]?L)`,
      (symbol) => ["symbol", symbol.replace("M", "mega")],
      "g",
    ),
  },
  {
    rule: rules.currencyChanged,
    ofText: true,
    read: cued(
      /currency/i,
      oneOf(
        [
          "presentment|transaction|original|source|buyer|customer",
          "settlement|payout|target|destination|seller|merchant",
        ],
        "in (?:the )?…(?:'s)? currency",
      ),
    ),
  },
  {
    rule: rules.zoneChanged,
    ofText: true,
    read: cued(
      /[A-Z]{3}|utc|Zulu|niversal|Pacific|Eastern|Europe|\//,
      matching(
        String.raw`(?:${Object.values(ZONES)
          .map((names) => `(${names})`)
          .join("|")})([+-]\d+)?|((?:Africa|America|Asia|Australia|Europe|Pacific)/\w+)`,
        (...groups) => {
          const [offset = "", named] = groups.slice(-2);
          return [
            "zone",
            named || Object.keys(ZONES)[groups.findIndex(Boolean)] + (Number(offset) ? `${Number(offset)}` : ""),
          ];
        },
        "g",
      ),
    ),
  },
  {
    rule: rules.zoneChanged,
    ofText: true,
    read: cued(
      /utc|gmt|zulu|local|zone/i,
      oneOf(["utc|gmt|zulu", String.raw`local (?:date|time\w*)|local$|in (?:the )?\w+'s (?:local )?time ?zone`]),
    ),
  },
  {
    // Whether a bound, such as a period's last day, belongs to what it bounds.
    rule: rules.meaningChanged,
    ofText: true,
    read: cued(/clusive/i, oneOf(["inclusive", "exclusive"], "(?<=[(,] ?)…(?= ?(?:[).;]|$))")),
  },
  {
    rule: rules.meaningChanged,
    ofText: true,
    read: cued(
      /yy|lat/i,
      oneOf([
        "dd[/.-]?mm[/.-]?(?:yy)+",
        "mm[/.-]?dd[/.-]?(?:yy)+",
        "(?:yy)+[/.-]?mm[/.-]?dd",
        "(?:yy)+[/.-]?dd[/.-]?mm",
        "mm[/.-]?(?:yy)+",
        "(?:yy)+[/.-]?mm",
      ]),
      oneOf(["lat(?:itude)?, ?lo?ng?(?:itude)?", "lo?ng?(?:itude)?, ?lat(?:itude)?"]),
    ),
  },
];
