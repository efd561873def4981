import { multiply, ONE, power, powerOfTen, type Ratio, ratioOf } from "./ratio.js";

/** A unit as a multiple of a product of base units, such as 1000 × { m: 1, s: -1 }. */
export interface Measure {
  readonly factor: Ratio;
  /** Text in braces, which UCUM gives no size, is among them as it stands: `{request}`. */
  readonly bases: Readonly<Record<string, number>>;
}

function table(text: string): Map<string, string> {
  return new Map(
    text
      .trim()
      .split(/\s+/)
      .map((entry) => entry.split("=") as [string, string]),
  );
}

// An atom with no definition is its own base: it converts exactly to nothing else.
const METRIC = table(`
  m= s= g= K= C= cd= mol= rad= sr= bit= Cel= B= Np= eV= [iU]= m[Hg]= m[H2O]= eq= osm= U= Bd=/s By=8.bit Hz=/s N=kg.m/s2
  Pa=N/m2 J=N.m W=J/s A=C/s V=J/C F=C/V Ohm=V/A S=/Ohm Wb=V.s T=Wb/m2 H=Wb/A G=T/10000 lm=cd.sr lx=lm/m2 Bq=/s Gy=J/kg
  Sv=J/kg kat=mol/s L=dm3 l=L ar=100.m2 t=1000.kg bar=100000.Pa cal=4184.J/1000 [g]=980665.m/s2/100000 [IU]=[iU]
  B[SPL]= B[W]= B[V]= B[mV]= pc=`);
const PLAIN = table(`
  min=60.s h=60.min d=24.h wk=7.d a=36525.d/100 mo=a/12 deg= '=deg/60 ''=deg/3600 %=/100 [ppth]=/1000 [ppm]=/1000000
  [ppb]=/1000000000 [degF]= [pH]= atm=101325.Pa [in_i]=254.cm/100 [ft_i]=12.[in_i] [yd_i]=3.[ft_i] [mi_i]=5280.[ft_i]
  [nmi_i]=1852.m [kn_i]=[nmi_i]/h [sin_i]=[in_i]2 [sft_i]=[ft_i]2 [cin_i]=[in_i]3 [cft_i]=[ft_i]3 [lb_av]=45359237.g/100000
  [oz_av]=[lb_av]/16 [oz_tr]=311034768.g/10000000 [stone_av]=14.[lb_av] [ston_av]=2000.[lb_av] [lbf_av]=[lb_av].[g]
  [psi]=[lbf_av]/[in_i]2 [gal_us]=231.[in_i]3 [qt_us]=[gal_us]/4 [pt_us]=[gal_us]/8 [foz_us]=[gal_us]/128
  [bbl_us]=42.[gal_us] [gal_br]=454609.L/100000 [pt_br]=[gal_br]/8 [foz_br]=[gal_br]/160
  [Cal]=kcal [Btu]= [HP]= [MET]= [acr_us]= [car_m]=g/5 [pnt]=[in_i]/72`);

const DECIMAL_PREFIXES = {
  Y: 24,
  Z: 21,
  E: 18,
  P: 15,
  T: 12,
  G: 9,
  M: 6,
  k: 3,
  h: 2,
  da: 1,
  d: -1,
  c: -2,
  m: -3,
  u: -6,
  n: -9,
  p: -12,
  f: -15,
  a: -18,
};
const PREFIXES = new Map<string, Ratio>([
  ...Object.entries(DECIMAL_PREFIXES).map(([prefix, exponent]) => [prefix, powerOfTen(exponent)] as const),
  ...["Ki", "Mi", "Gi", "Ti"].map((prefix, index) => [prefix, power(ratioOf("1024"), index + 1)] as const),
]);

const UNITY: Measure = { factor: ONE, bases: {} };
const MAX_LENGTH = 100;
const COMPONENT =
  /^(?:\((?<group>[^()]*)\)|(?<symbol>10[*^]|(?:\[[^\]]*\]|[A-Za-z%'])+)(?<exponent>[+-]?\d\d?)?|(?<number>[1-9]\d*))?(?<note>\{[^{}]*\})?/;

/** Reads a case-sensitive UCUM code such as `kg.m/s2` or `{request}/min`. */
export function parseUcum(code: string): Measure | undefined {
  if (code === "" || code.length > MAX_LENGTH) return undefined;
  let measure = UNITY;
  let rest = code.startsWith("/") ? code : `.${code}`;
  while (rest !== "") {
    const match = /^[./]/.test(rest) ? COMPONENT.exec(rest.slice(1)) : null;
    if (!match?.[0]) return undefined;
    const { group, symbol, exponent = "1", number = "1", note } = match.groups ?? {};
    const part =
      group !== undefined ? parseUcum(group) : symbol ? simpleUnit(symbol) : { ...UNITY, factor: ratioOf(number) };
    if (!part) return undefined;
    const sign = rest[0] === "/" ? -1 : 1;
    measure = product(measure, part, Number(exponent) * sign);
    if (note) measure = product(measure, { factor: ONE, bases: { [stemOf(note)]: 1 } }, sign);
    rest = rest.slice(1 + match[0].length);
  }
  return measure;
}

/** The same for `{Boxes}` as for `{box}`, and for `{deliveries}` as for `{delivery}`. */
function stemOf(note: string): string {
  return note.toLowerCase().replace(/(?:ies|ie|y|s*e?s|s*e)\}/, "}");
}

function simpleUnit(symbol: string): Measure | undefined {
  if (symbol.startsWith("10")) return { ...UNITY, factor: powerOfTen(1) };
  const definition = METRIC.get(symbol) ?? PLAIN.get(symbol);
  if (definition !== undefined)
    return definition === "" ? { factor: ONE, bases: { [symbol]: 1 } } : parseUcum(definition);
  for (const [prefix, factor] of PREFIXES) {
    const atom = symbol.slice(prefix.length);
    const base = symbol.startsWith(prefix) && METRIC.has(atom) ? simpleUnit(atom) : undefined;
    if (base) return { ...base, factor: multiply(base.factor, factor) };
  }
  return undefined;
}

function product(left: Measure, right: Measure, exponent: number): Measure {
  const bases = { ...left.bases };
  for (const [base, count] of Object.entries(right.bases)) bases[base] = (bases[base] ?? 0) + count * exponent;
  return { factor: multiply(left.factor, power(right.factor, exponent)), bases };
}
