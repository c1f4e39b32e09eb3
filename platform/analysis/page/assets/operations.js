'use strict';
/* exported showOperations */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {(region: Region) => number|string} key What it sorts by.
 * @property {(region: Region) => (string|Node)[]} cell
 * @property {boolean} [isText]
 */

const FIRST_ROWS = 15;
const MORE_ROWS = 200;

/** @param {RunReport} report @returns {Column[]} */
function operationColumns(report) {
  /**
   * @param {string} title @param {(region: Region) => number} key
   * @param {(value: number) => string} format @returns {Column}
   */
  const numeric = (title, key, format) =>
    ({title, key, cell: (region) => [key(region) > 0 ? format(key(region)) : '–']});
  const longest =
    report.regions.reduce((most, each) => Math.max(most, sum(each.critical_cycles)), 0);
  /** @param {Region} region */
  const pathBar = (region) => fillStack(element('div', 'stack'),
    Object.entries(region.critical_cycles).map(
      ([name, amount]) => ({name, amount, colour: colourOf(name)})), longest);
  return [
    {
      title: 'Operation', isText: true, key: ({name}) => name,
      cell: ({name, kind, source}) =>
        [clipped(name, 44), ' ',
          element('span', 'soft', [kind, source].filter(Boolean).join(' · '))],
    },
    {
      title: 'Bound', isText: true, key: ({bound}) => bound,
      cell: ({bound}) => [dot(colourOf(bound)), bound],
    },
    numeric('Own time', (region) => region.own_time_us, (us) => scaled(us / 1e6, 's')),
    numeric('Critical', (region) => share(sum(region.critical_cycles), report.cycles), percent),
    {
      title: 'By unit', isText: true, key: (region) => -sum(region.critical_cycles),
      cell: (region) => [pathBar(region)],
    },
    numeric('MACs', ({macs}) => macs, (macs) => scaled(macs, '')),
    numeric('Padding',
      (region) => share(region.padded_macs - region.mxu_macs, region.padded_macs),
      (waste) => percent(waste, 0)),
    numeric('HBM', (region) => region.hbm_bytes, (bytes) => scaled(bytes, 'B')),
    numeric('Energy', (region) => region.dynamic_energy_uj, (uj) => scaled(uj / 1e6, 'J')),
  ];
}

/** @param {RunReport} report @param {(region: Region) => void} onPick */
function showOperations(report, onPick) {
  byId('operations-section').hidden = report.regions.length === 0;
  const table = /** @type {HTMLTableElement} */ (byId('operations'));
  const filter = /** @type {HTMLInputElement} */ (byId('filter'));
  const columns = operationColumns(report);
  let sorted = columns[2];
  let descending = true;
  let limit = FIRST_ROWS;

  /** @param {Region} region */
  const describe = (region) => [region.name, region.kind, region.source, region.detail].join('\n');
  /** @param {Region} region */
  function rowOf(region) {
    const row = element('tr', '',
      ...columns.map(({cell, isText}) => element('td', isText ? 'text' : '', ...cell(region))));
    row.title = describe(region);
    row.onclick = () => onPick(region);
    return row;
  }
  const headings = columns.map((column) => {
    const heading = element('th', column.isText ? 'text' : '', element('button', '', column.title));
    heading.onclick = () => {
      descending = column === sorted ? !descending : !column.isText;
      sorted = column;
      render();
    };
    return heading;
  });

  function render() {
    const wanted = filter.value.toLowerCase();
    const matches = report.regions
      .filter((region) => describe(region).toLowerCase().includes(wanted))
      .map((region) => ({region, key: sorted.key(region)}))
      .sort((a, b) => (Number(a.key > b.key) - Number(a.key < b.key)) * (descending ? -1 : 1));
    table.tBodies[0].replaceChildren(...matches.slice(0, limit).map(({region}) => rowOf(region)));
    headings.forEach((heading) => heading.removeAttribute('aria-sort'));
    headings[columns.indexOf(sorted)]
      .setAttribute('aria-sort', descending ? 'descending' : 'ascending');
    byId('more').hidden = matches.length <= limit;
    byId('more').textContent = `Show more of ${matches.length.toLocaleString('en')}`;
  }

  table.createTHead().append(element('tr', '', ...headings));
  filter.oninput = render;
  byId('more').onclick = () => {
    limit += MORE_ROWS;
    render();
  };
  render();
}
