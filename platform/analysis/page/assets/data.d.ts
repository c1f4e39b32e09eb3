// The data inside the page. docs/reference/report.md describes `report`.

declare const Chart: typeof import('chart.js').Chart;

type Amounts = Record<string, number>;

interface Region {
  id: number;
  name: string;
  kind: string;
  shapes: string;
  source: string;
  detail: string;
  own_time_us: number;
  working_time_us: number;
  bound: string;
  bound_time_us: number;
  macs: number;
  mxu_macs: number;
  padded_macs: number;
  hbm_bytes: number;
  needed_hbm_bytes?: number;
  dynamic_energy_uj: number;
  critical_cycles: Amounts;
}

interface Collective {
  region: number;
  algorithm: string;
  exposed_time_us: number;
  hidden_time_us: number;
}

interface Memory {
  read_bytes: number;
  written_bytes: number;
  size_bytes: number;
  peak_bytes: number;
  holders: {kind: string, name: string, bytes: number}[];
}

interface RunReport {
  tpuvp_version: string;
  program: string;
  status: string;
  failure?: {message: string};
  timing_only: boolean;
  schedule?: string;
  cycles: number;
  time_us: number;
  macs: number;
  mxu_macs: number;
  padded_macs: number;
  vector_ops: number;
  energy_uj: number;
  energy: {by_unit_uj: Amounts, mean_power_w: number, peak_power_w: number, peak_window_us: number};
  memories: {hbm: Memory & {utilisation: number}, cmem: Memory, vmem: Memory};
  links: {
    count: number,
    carried_bytes: number,
    utilisation: number,
    busiest: {chip: number, direction: string, utilisation: number}[],
    each: {chip: number[], direction: string[], utilisation: number[]},
  };
  regions: Region[];
  collectives?: Collective[];
  losses: {text: string, time_us: number, region?: number, region_time_us?: number}[];
  advice?:
    {change: string, settings: string[], time_us?: number, speedup?: number, error?: string}[];
  faults?: {
    injected: number,
    list: {kind: string, text: string, place: {chip: number, link?: string}}[],
  };
  overrides: string[];
  defines: string[];
  critical_path: {cycles: Record<string, Amounts>};
  notices: string[];
  expectations: {holds: boolean, text: string}[];
  topology: {chips: number, shape: number[]};
  chip: {name: string, core: {clock_mhz: number, count: number}};
}

interface Spans {
  /**
   * Six numbers a span: cycles since the last one's end, cycles, cycles that its parts cover,
   * region id, index in `texts`, parts joined.
   */
  numbers: number[];
  /** Lines that describe a command or a wait. */
  texts: string[];
}

interface TimelineRow {
  /** "path" for the critical path; otherwise a core's name, or empty. */
  group: string;
  name: string;
  unit: string;
  spans: Spans;
  waits: Spans;
}

/** The mean of something in each window of the run. */
interface Level {
  name: string;
  unit: string;
  window_cycles: number;
  thousandths: number[];
  /** Of its scale, if that is not its own highest value. */
  top?: number;
}

interface PageData {
  report: RunReport;
  /** The chip that `rows` and `levels` are of. */
  chip: number;
  rows: TimelineRow[];
  levels: Level[];
  /** For one chip, a second. */
  roofs: {mxu_formats: Amounts, mxu_ops: number, vector_ops: number, hbm_bytes: number};
  /** By region id. */
  vector_ops: Amounts;
  /** By region id. Two numbers an occurrence: cycles since the last one's end, and cycles. */
  occurrences: Record<string, number[]>;
  /** Of the mean chip, in each of the report's peak windows. */
  power_w: number[];
}

// The data inside a sweep's page. docs/guide/explore_a_design.md describes the figures.
interface SweepPoint {
  values: string[];
  error: string;
  notices: string[];
  pareto: boolean;
  time_us: number;
  energy_uj: number;
  mean_power_w: number;
  mxu_utilisation: number;
  hbm_utilisation: number;
}

interface SweepData {
  program: string;
  axes: string[];
  points: SweepPoint[];
}
