/**
 * How people write units: each line is a UCUM code, then its spellings. A word is trusted wherever it stands. A symbol
 * (after "|") could be something else, so it counts only where a unit is expected, and its case matters.
 */
const SPELLINGS = `
  ns       nanosecond nanoseconds nanos nanosecs nsec nsecs | ns nano
  us       microsecond microseconds micros microsecs usec usecs | us µs μs
  ms       millisecond milliseconds millis millisec millisecs msec msecs miliseconds | ms
  s        second seconds sec secs | s
  min      minute minutes mins | min
  h        hour hours hrs | h hr
  d        day days
  wk       week weeks
  mo       month months
  a        year years
  bit      bit bits
  kbit     kilobit kilobits kbit kbits
  Mbit     megabit megabits mbit mbits
  Gbit     gigabit gigabits gbit gbits
  By       byte bytes octets
  kBy      kilobyte kilobytes | kB KB kb
  MBy      megabyte megabytes | MB mb
  GBy      gigabyte gigabytes | GB gb
  TBy      terabyte terabytes | TB tb
  KiBy     kibibyte kibibytes kib
  MiBy     mebibyte mebibytes mib
  GiBy     gibibyte gibibytes gib
  kbit/s   kbps
  Mbit/s   mbps
  Gbit/s   gbps
  mm       millimeter millimeters millimetre millimetres | mm
  cm       centimeter centimeters centimetre centimetres | cm
  m        meter meters metre metres | m
  km       kilometer kilometers kilometre kilometres | km
  [in_i]   inch inches
  [ft_i]   foot feet | ft
  [yd_i]   yard yards
  [mi_i]   mile miles | mi
  km/h     kmh kph kmph
  [mi_i]/h mph
  [kn_i]   knots
  mg       milligram milligrams | mg
  g        gram grams grammes | g
  kg       kilogram kilograms kilos kgs | kg
  t        tonne tonnes
  [lb_av]  lbs | lb
  [oz_av]  ounce ounces | oz
  mL       milliliter milliliters millilitre millilitres | ml mL
  L        liter liters litre litres | L
  [gal_us] gallon gallons
  %        percent percentage pct | %
  10*-4    basispoints
  [ppm]    ppm
  Hz       hertz hz
  kHz      kilohertz khz
  MHz      megahertz | MHz
  GHz      gigahertz ghz
  /min     bpm rpm
  Cel      celsius celcius centigrade | °C ºC degC
  [degF]   fahrenheit | °F ºF degF
  K        kelvin | K
  deg      degree degrees | deg °
  rad      radian radians | rad
  V        volt volts | V
  kV       kilovolt kilovolts | kV
  mV       millivolt millivolts | mV
  uV       microvolt microvolts | uV µV μV
  A        ampere amperes amps
  mA       milliamps milliamperes | mA
  kA       kiloamps kiloamperes | kA
  A.h      amphours | Ah
  mA.h     milliamphours mah
  kV.A     kva
  MV.A     | MVA
  Ohm      ohm ohms
  kOhm     kohm
  uS       microsiemens | µS μS
  uT       microtesla | µT μT uT
  W        watt watts | W
  kW       kilowatt kilowatts | kW
  mW       milliwatt milliwatts
  MW       megawatt megawatts | MW
  GW       gigawatt gigawatts | GW
  W.h      watthours | Wh
  mW.h     milliwatthours | mWh
  kW.h     kilowatthours kwh
  MW.h     megawatthours mwh
  GW.h     gigawatthours gwh
  J        joule joules | J
  kJ       kilojoule kilojoules | kJ
  MJ       megajoule megajoules | MJ
  GJ       gigajoule gigajoules | GJ
  kcal     kilocalorie kilocalories kcal
  Pa       pascal pascals | Pa
  hPa      hectopascals hpa millibar millibars mbar
  kPa      kilopascals kpa
  MPa      megapascals | MPa
  [psi]    psi
  mm[Hg]   mmhg
  lx       lux | lx
  dB       decibel decibels | dB
  [g]      gravities
  money.minor  cent cents pence pennies
  money.major  dollar dollars euro euros`;

export const unitWords = new Map<string, string>();
export const unitSymbols = new Map<string, string>();

for (const line of SPELLINGS.trim().split("\n")) {
  const [words = "", symbols = ""] = line.split("|");
  const [code = "", ...spellings] = words.trim().split(/\s+/);
  for (const word of spellings) unitWords.set(word, code);
  for (const symbol of symbols.split(" ").filter(Boolean)) unitSymbols.set(symbol, code);
}

/** A unit that was worked out rather than declared. */
export interface InferredUnit {
  readonly unit: string;
  readonly scale?: number;
  /** Set where the word was a bare prefix, as in `value_micros`: it may as well be anything else at this scale. */
  readonly orScale?: number;
}

/** The scale that each bare prefix stands for. */
export const prefixScales: ReadonlyMap<string, number> = new Map(Object.entries({ millis: 3, micros: 6, nanos: 9 }));

export function asEpoch(code: string): string {
  return ["d", "s", "ms", "us", "ns"].includes(code) ? `epoch.${code}` : code;
}

/** The code that someone who wrote `word` as a unit most likely meant. */
export function codeOfWord(word: string): string | undefined {
  return unitSymbols.get(word) ?? unitWords.get(word.toLowerCase());
}
