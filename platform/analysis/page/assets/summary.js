'use strict';
/* exported showSummary */

const LEAST_LISTED_SHARE = 0.002;

/** For each unit and cause of the critical path: a label, and its words in the verdict. */
const CAUSES = new Map([
  ['mxu streaming', ['Rows streaming through the array', 'the matrix units']],
  ['mxu fill_and_drain', ['Weight loads, fill and drain', 'loading and draining the matrix units']],
  ['vector computing', ['Computing', 'the vector unit']],
  ['dma hbm', ['Copies to and from HBM', 'HBM bandwidth']],
  ['dma on_chip', ['Copies within the chip', 'copies within the chip']],
  ['dma latency', ['Latency of copies', 'the latency of copies']],
  ['links copy', ['Copies to other chips', 'the links between chips']],
  ['links signal', ['Signals to other chips', 'signals between chips']],
  ['scalar instructions', ['Instructions', 'the scalar core']],
  ['scalar launch', ['Launch', 'its launch']],
  ['sync semaphore', ['Signals and waits', 'semaphore latency']],
  ['sync queue', ['Entering and leaving queues', 'queue latency']],
  ['sync other_core', ['Signals to the other core', 'signals between cores']],
  ['other host', ['Waiting for the host', 'the host']],
  ['other unfinished', ['Unfinished when the run ended', 'work that never finished']],
]);

/** @typedef {{unit: string, name: string, amount: number, colour: string}} Part */

/**
 * The longest first, and each unit's together.
 * @param {RunReport} report
 */
function pathParts(report) {
  const units = Object.entries(report.critical_path.cycles).sort((a, b) => sum(b[1]) - sum(a[1]));
  return units.flatMap(([unit, causes]) =>
    Object.entries(causes)
      .filter(([, cycles]) => cycles > 0)
      .sort((a, b) => b[1] - a[1])
      .map(([cause, amount], rank) => {
        const [name, words] = CAUSES.get(`${unit} ${cause}`) || [cause, cause];
        return {unit, name, words, amount, colour: faded(colourOf(unit), 1 - 0.35 * rank)};
      }));
}

/** @param {RunReport} report */
function verdictOf(report) {
  const time = duration(report, report.cycles);
  const [first, second] = pathParts(report).sort((a, b) => b.amount - a.amount);
  if (report.status === 'failed') return `The program failed after ${time}.`;
  const opening = report.status === 'interrupted' ? `Interrupted after ${time}`
    : report.status === 'wrong' ? `The run misses an expectation. It takes ${time}`
      : `The run takes ${time}`;
  if (!first) return `${opening}.`;
  /** @param {Part} part */
  const portion = (part) => percent(part.amount / report.cycles, 0);
  if (!second || first.amount >= 0.5 * report.cycles) {
    return `${opening}, bound by ${first.words}: ${portion(first)} of the critical path.`;
  }
  return `${opening}, with no single bound: ${portion(first)} of the critical path goes to ` +
    `${first.words}, and ${portion(second)} to ${second.words}.`;
}

/** @param {RunReport} report */
function largestLossOf({losses: [loss], regions, status, time_us: wholeUs}) {
  if (!loss || status === 'failed' || status === 'interrupted') return '';
  const region = regions.find(({id}) => id === loss.region);
  const where = region ? `, ${microseconds(loss.region_time_us || 0)} of it in ` +
    `${clipped(region.name)} ${region.kind}`.trim() : '';
  return ` Its largest loss is ${microseconds(loss.time_us)} ` +
    `(${percent(share(loss.time_us, wholeUs), 0)}) to ${loss.text}${where}.`;
}

/**
 * What makes this run differ from a plain one.
 * @param {RunReport} report
 */
function changesOf({overrides, defines, faults}) {
  return [
    overrides.length > 0 && `Chip keys overridden: ${overrides.join(', ')}`,
    defines.length > 0 && `Defined: ${defines.join(', ')}`,
    faults && `Injected faults: ${faults.injected}, listed below`,
  ].flatMap((text) => text || []);
}

/** @param {PageData} data */
function showFigures({report, roofs}) {
  const chipSeconds = report.time_us / 1e6 * report.topology.chips;
  const each = report.topology.chips > 1 ? ', a chip' : '';
  const ops = share(2 * report.mxu_macs, chipSeconds);
  const hbm = report.memories.hbm;
  const formats = Object.keys(roofs.mxu_formats).join(' and ');
  const figures = [
    ['Time', duration(report, report.cycles, 4), `${report.cycles.toLocaleString('en')} cycles`],
    [`Matrix work${each}`, scaled(ops, 'op/s'),
      `${percent(share(ops, roofs.mxu_ops), 0)} of the ${formats} peak`],
    [`HBM${each}`, scaled(share(hbm.read_bytes + hbm.written_bytes, chipSeconds), 'B/s'),
      `${percent(hbm.utilisation, 0)} of the peak`],
    ['Padding', percent(share(report.padded_macs - report.mxu_macs, report.padded_macs), 0),
      'of what the arrays did'],
    ['Energy', scaled(report.energy_uj / 1e6, 'J'),
      `${scaled(report.energy.mean_power_w, 'W')}${each}`],
  ];
  for (const [label, value, remark] of figures) {
    byId('figures').append(
      element('div', '', element('dt', '', label), element('dd', '', value),
        element('dd', '', remark)));
  }
}

/**
 * A stacked bar, over a table of its parts.
 * @param {string} id @param {Part[]} parts @param {(amount: number) => string} format
 */
function showBreakdown(id, parts, format) {
  const whole = parts.reduce((total, part) => total + part.amount, 0);
  const small = parts.filter(({amount}) => amount < LEAST_LISTED_SHARE * whole);
  if (small.length > 1) {
    const name = [...new Set(small.map(({unit}) => unit))].join(', ');
    const amount = small.reduce((total, part) => total + part.amount, 0);
    parts = [...parts.filter((part) => !small.includes(part)),
      {unit: 'the rest', name, amount, colour: faded(colourOf(''), 0.5)}];
  }
  fillStack(byId(`${id}-bar`), parts, whole);
  /**
   * @param {string} style
   * @param {(string|Node)[]} label
   * @param {string} name
   * @param {number} amount
   */
  const row = (style, label, name, amount) => element('tr', style,
    element('td', 'text', ...label), element('td', 'text soft', name),
    element('td', '', format(amount)), element('td', '', percent(share(amount, whole))));
  byId(id).append(
    ...parts.map((part) => row('', [dot(part.colour), part.unit], part.name, part.amount)),
    row('total', ['Total'], '', whole));
}

/** @param {RunReport} report */
function showEnergy(report) {
  /** @type {Record<string, string>} */
  const names = {
    mxu: 'Products, and padding', vector: 'Active lanes', scalar: 'Instructions',
    vmem: 'Bytes read and written', cmem: 'Bytes read and written', hbm: 'Bytes read and written',
    links: 'Bytes on each link', static: 'Drawn even when idle',
  };
  const parts = Object.entries(report.energy.by_unit_uj)
    .filter(([, amount]) => amount > 0)
    .sort((a, b) => b[1] - a[1])
    .map(([unit, amount]) => ({unit, name: names[unit] || '', amount, colour: colourOf(unit)}));
  showBreakdown('energy', parts, (uj) => scaled(uj / 1e6, 'J'));
  byId('energy-hint').textContent = `A chip draws ${scaled(report.energy.mean_power_w, 'W')} on ` +
    `average, and ${scaled(report.energy.peak_power_w, 'W')} at the peak.`;
}

/** @param {PageData} data */
function showSummary(data) {
  const {report} = data;
  const {chips, shape} = report.topology;
  const target = chips > 1 ? `${shape.join('×')} ${report.chip.name} chips` : report.chip.name;
  document.title = `${report.program} on ${target}`;
  byId('run').textContent = [document.title, report.schedule && `${report.schedule} schedule`,
    report.timing_only && 'timing only'].filter(Boolean).join(', ');
  byId('verdict').append(verdictOf(report), element('span', 'loss', largestLossOf(report)));
  const errors = report.expectations.filter(({holds}) => !holds).map(({text}) => text);
  if (report.failure) errors.unshift(report.failure.message);
  byId('notices').append(...errors.map((text) => element('li', 'bad', text)),
    ...[...changesOf(report), ...report.notices].map((text) => element('li', '', text)));
  showFigures(data);
  showBreakdown('path', pathParts(report), (cycles) => duration(report, cycles));
  showEnergy(report);
  byId('footer').textContent = `tpuvp ${report.tpuvp_version}`;
}
