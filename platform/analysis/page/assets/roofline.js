'use strict';
/* exported showRoofline */

/** @typedef {{x: number, y: number, radius: number, bound: string, lines: string[]}} RoofPoint */

/**
 * A program without regions is one operation. Those that move no HBM bytes have an infinite x.
 * @param {PageData} data @returns {RoofPoint[]}
 */
function roofPoints({report, vector_ops: vectorOps}) {
  const hbm = report.memories.hbm;
  /** @type {{name: string, kind: string, shapes: string, bound: string, own_time_us: number,
   *     working_time_us: number, mxu_macs: number, vector_ops: number, hbm_bytes: number}[]} */
  const operations = report.regions.length > 0
    ? report.regions.map((region) => ({...region, vector_ops: vectorOps[region.id] || 0}))
    : [{...report, name: report.program, kind: '', shapes: '', bound: 'operations',
      own_time_us: report.time_us, working_time_us: report.time_us,
      hbm_bytes: hbm.read_bytes + hbm.written_bytes}];
  const longest = operations.reduce((most, each) => Math.max(most, each.own_time_us), 0);
  return operations
    .filter((each) => each.working_time_us > 0 && each.mxu_macs + each.vector_ops > 0)
    .map((each) => {
      const ops = each.mxu_macs > 0 ? 2 * each.mxu_macs : each.vector_ops;
      const x = ops / each.hbm_bytes;
      const y = ops / (each.working_time_us / 1e6) / report.topology.chips;
      return {
        x, y, radius: 2.5 + 7 * Math.sqrt(share(each.own_time_us, longest)), bound: each.bound,
        lines: [clipped(each.name), `${each.kind} ${each.shapes}`.trim(),
          `${scaled(y, 'op/s')} while it works; it costs ${microseconds(each.own_time_us)}`,
          isFinite(x) ? `${Number(x.toPrecision(3))} operations a byte` : 'No HBM traffic',
        ].filter(Boolean),
      };
    });
}

/**
 * @param {string} title
 * @param {number} min
 * @param {number} max
 * @param {(value: number) => string} label
 */
function decadeAxis(title, min, max, label) {
  return {
    type: /** @type {'logarithmic'} */ ('logarithmic'), min, max,
    title: {display: true, text: title},
    /** @param {import('chart.js').Scale} axis */
    afterBuildTicks(axis) {
      const first = Math.ceil(Math.log10(min));
      axis.ticks = Array.from({length: Math.floor(Math.log10(max)) - first + 1},
        (_, i) => ({value: 10 ** (first + i)}));
    },
    ticks: {callback: (/** @type {number|string} */ value) => label(Number(value))},
  };
}

/** @param {RoofPoint[]} points @param {[string, string][]} roofs Each one's label and unit. */
function showRooflineKey(points, roofs) {
  /** @param {Node} mark @param {string} text */
  const entry = (mark, text) => element('span', 'entry', mark, text);
  const lines = roofs.map(([label, unit]) => {
    const mark = dot(colourOf(unit));
    mark.classList.add('line');
    return entry(mark, label);
  });
  const dots = [...new Set(points.map(({bound}) => bound))].sort().map((bound) =>
    entry(dot(colourOf(bound)), bound === 'operations' ? 'the whole run' : `${bound}-bound`));
  byId('roofline-key').append(element('div', '', ...dots), element('div', '', ...lines));
}

/** @param {PageData} data */
function showRoofline(data) {
  const {roofs} = data;
  const points = roofPoints(data);
  const peak = Math.max(...Object.values(roofs.mxu_formats), roofs.vector_ops);
  const xs = points.map(({x}) => x).filter(isFinite);
  const left = xs.reduce((a, b) => Math.min(a, b), roofs.vector_ops / roofs.hbm_bytes / 2) / 2;
  const right = xs.reduce((a, b) => Math.max(a, b), peak / roofs.hbm_bytes * 2) * 3;
  const bottom = points.reduce((a, {y}) => Math.min(a, y), left * roofs.hbm_bytes * 2) / 2;
  const top = points.reduce((a, {y}) => Math.max(a, y), peak) * 2;

  /** @param {string} label @param {string} unit @param {number[][]} ends */
  const roof = (label, unit, ends) => ({
    label, unit, data: ends.map(([x, y]) => ({x, y})), showLine: true, borderWidth: 1.5,
    borderColor: colourOf(unit), backgroundColor: colourOf(unit), pointRadius: 0, pointHitRadius: 0,
  });
  /** @param {number} ops */
  const flat = (ops) => [[ops / roofs.hbm_bytes, ops], [right, ops]];
  const lines = [
    ...Object.entries(roofs.mxu_formats).map(
      ([format, ops]) => roof(`MXU ${format} ${scaled(ops, 'op/s')}`, 'mxu', flat(ops))),
    roof(`Vector ${scaled(roofs.vector_ops, 'op/s')}`, 'vector', flat(roofs.vector_ops)),
    roof(`HBM ${scaled(roofs.hbm_bytes, 'B/s')}`, 'hbm',
      [[left, left * roofs.hbm_bytes], flat(peak)[0]]),
  ];
  showRooflineKey(points, lines.map(({label, unit}) => [label, unit]));
  new Chart('roofline', {
    type: 'scatter',
    data: {
      datasets: [
        {
          data: points.map(({x, y}) => ({x: Math.min(x, right), y})), clip: 12, borderWidth: 0,
          pointRadius: points.map(({radius}) => radius),
          pointHoverRadius: points.map(({radius}) => radius + 1),
          backgroundColor: points.map(({bound}) => faded(colourOf(bound), 0.6)),
        },
        ...lines,
      ],
    },
    options: {
      scales: {
        x: decadeAxis('Operations for each HBM byte', left, right, String),
        y: decadeAxis('Operations a second, a chip', bottom, top, (value) => scaled(value, '')),
      },
      plugins: {
        tooltip: {
          filter: (item, index) => item.datasetIndex === 0 && index === 0,
          callbacks: {label: (item) => points[item.dataIndex].lines},
        },
      },
    },
  });
}
