'use strict';
/* exported showOperations, showCollectives */

const FIRST_OPERATIONS = 15;
const LISTED_COLLECTIVES = 8;

/** @param {RunReport} report @returns {Column<Region>[]} */
function operationColumns(report) {
  const longest =
    report.regions.reduce((most, each) => Math.max(most, sum(each.critical_cycles)), 0);
  /** @param {Region} region */
  const pathBar = (region) => fillStack(element('div', 'stack'),
    Object.entries(region.critical_cycles).map(
      ([name, amount]) => ({name, amount, colour: colourOf(name)})), longest);
  /** @param {number} amount */
  const bytes = (amount) => scaled(amount, 'B');
  return [
    {
      title: 'Operation', isText: true, key: ({name}) => name,
      cell: (region) => [operationLabel(
        region.source === report.program ? {...region, source: ''} : region)],
    },
    {
      title: 'Bound', isText: true, key: ({bound}) => bound,
      cell: ({bound}) => bound === 'none' ? [element('span', 'soft', 'never ran')]
        : [dot(colourOf(bound)), bound],
    },
    numericColumn('Own time', (region) => region.own_time_us, microseconds),
    numericColumn('At best', (region) => region.bound_time_us, microseconds),
    {
      title: 'Critical', key: (region) => sum(region.critical_cycles),
      cell: (region) =>
        [percent(share(sum(region.critical_cycles), report.cycles)), pathBar(region)],
    },
    numericColumn('MACs', ({macs}) => macs, (macs) => scaled(macs, '')),
    numericColumn('Padding',
      (region) => share(region.padded_macs - region.mxu_macs, region.padded_macs),
      (waste) => percent(waste, 0)),
    numericColumn('HBM', (region) => region.hbm_bytes, bytes),
    numericColumn('Needed', (region) => region.needed_hbm_bytes || 0, bytes),
    numericColumn('Energy', (region) => region.dynamic_energy_uj, (uj) => scaled(uj / 1e6, 'J')),
  ];
}

/** @param {RunReport} report @param {(region: Region, row: HTMLElement) => void} onPick */
function showOperations(report, onPick) {
  byId('operations-section').hidden = report.regions.length === 0;
  byId('of-all-chips').hidden = report.topology.chips === 1;
  new SortedTable('operations', report.regions, operationColumns(report), {
    sorted: 2, descending: true, rows: FIRST_OPERATIONS, onPick,
    describe: ({name, kind, source, detail}) => [name, kind, source, detail].join('\n'),
  });
}

/** @param {RunReport} report */
function showCollectives({collectives = [], regions, time_us: wholeUs}) {
  byId('collectives-section').hidden = collectives.length === 0;
  /** @param {Collective[]} some */
  const timesOf = (some) => [some.reduce((total, each) => total + each.exposed_time_us, 0),
    some.reduce((total, each) => total + each.hidden_time_us, 0)];
  const [exposed, hidden] = timesOf(collectives);
  byId('collectives-hint').textContent = `${microseconds(exposed)} is exposed, which is ` +
    `${percent(share(exposed, wholeUs), 0)} of the run. Other work hides ${microseconds(hidden)}.`;
  const table = byId('collectives');
  /** @param {string|Node} label @param {Collective[]} some */
  const list = (label, some) =>
    addRow(table, 1, [label, ...timesOf(some).map((us) => microseconds(us))]);
  addRow(table, 1, ['Collective', 'Exposed', 'Hidden'], 'th');
  const sorted = [...collectives].sort(
    (a, b) => b.exposed_time_us - a.exposed_time_us || b.hidden_time_us - a.hidden_time_us);
  for (const collective of sorted.slice(0, LISTED_COLLECTIVES)) {
    const region = /** @type {Region} */ (regions.find(({id}) => id === collective.region));
    list(operationLabel({...region, source: collective.algorithm}), [collective]);
  }
  const rest = sorted.slice(LISTED_COLLECTIVES);
  if (rest.length > 0) list(`${rest.length} more`, rest);
}
