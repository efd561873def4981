// ISO 4217 codes by the digits of their minor unit. Withdrawn codes stay, since stored events still carry them.
const CODES_BY_DIGITS: readonly (readonly [number | undefined, string])[] = [
  [
    0,
    `ADP BEF BIF BYB BYR CLP DJF ESP GNF GRD ISK ITL JPY KMF KRW LUF MGF PTE PYG ROL RWF TPE TRL UGX UYI VND VUV XAF XOF
     XPF`,
  ],
  [
    2,
    `AED AFA AFN ALL AMD ANG AOA ARS ATS AUD AWG AYM AZM AZN BAM BBD BDT BGL BGN BMD BND BOB BOV BRL BSD BTN BWP BYN BZD
     CAD CDF CHE CHF CHW CNY COP COU CRC CSD CUC CUP CVE CYP CZK DEM DKK DOP DZD EEK EGP ERN ETB EUR FIM FJD FKP FRF GBP
     GEL GHC GHS GIP GMD GTQ GWP GYD HKD HNL HRK HTG HUF IDR IEP ILS INR IRR JMD KES KGS KHR KPW KYD KZT LAK LBP LKR LRD
     LSL LTL LVL MAD MDL MGA MKD MMK MNT MOP MRO MRU MTL MUR MVR MWK MXN MXV MYR MZM MZN NAD NGN NIO NLG NOK NPR NZD PAB
     PEN PGK PHP PKR PLN QAR RON RSD RUB RUR SAR SBD SCR SDD SDG SEK SGD SHP SIT SKK SLE SLL SOS SRD SRG SSP STD STN SVC
     SYP SZL THB TJS TMM TMT TOP TRY TTD TWD TZS UAH USD USN USS UYU UZS VEB VED VEF VES WST XAD XCD XCG YER YUM ZAR ZMK
     ZMW ZWD ZWG ZWL ZWN ZWR`,
  ],
  [3, "BHD IQD JOD KWD LYD OMR TND"],
  [4, "CLF UYW"],
  // Metals, units of account, test codes, and codes withdrawn before a minor unit was recorded for them.
  [
    undefined,
    `XAG XAU XBA XBB XBC XBD XDR XEU XFO XFU XPD XPT XRE XSU XTS XUA XXX
     ALK AOK AON AOR ARA ARP ARY BAD BEC BEL BGJ BGK BOP BRB BRC BRE BRN BRR BUK CHC CSJ CSK DDM ECS ECV ESA ESB GEK GHP
     GNE GNS GQE GWE HRD ILP ILR ISJ LAJ LSM LTT LUC LUL LVR MLF MTP MVQ MXP MZE NIC PEH PEI PES PLZ RHD ROK SDP SUR TJR
     UAK UGS UGW UYN UYP VNC YDD YUD YUN ZAL ZRN ZRZ ZWC`,
  ],
];

const MINOR_DIGITS = new Map(
  CODES_BY_DIGITS.flatMap(([digits, codes]) => codes.split(/\s+/).map((code) => [code, digits] as const)),
);

export function isCurrency(code: string): boolean {
  return MINOR_DIGITS.has(code);
}

/** 2 for EUR, 0 for JPY, 3 for KWD; undefined for an unknown code or one without a minor unit. */
export function minorDigits(code: string): number | undefined {
  return MINOR_DIGITS.get(code);
}

export function currencyCodes(): string[] {
  return [...MINOR_DIGITS.keys()];
}
