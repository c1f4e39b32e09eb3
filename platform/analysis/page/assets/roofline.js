'use strict';
/* exported showRoofline */

/** @typedef {{x: number, y: number, radius: number, colour: string, lines: string[]}} RoofPoint */

/**
 * A program without regions is one operation. Those that move no HBM bytes have an infinite x.
 * @param {PageData} data @returns {RoofPoint[]}
 */
function roofPoints({report, vector_ops: vectorOps}) {
  const hbm = report.memories.hbm;
  /** @type {{name: string, bound: string, own_time_us: number, mxu_macs: number,
   *     vector_ops: number, hbm_bytes: number}[]} */
  const operations = report.regions.length > 0
    ? report.regions.map((region) => ({...region, vector_ops: vectorOps[region.id] || 0}))
    : [{...report, name: report.program, bound: 'operations', own_time_us: report.time_us,
      hbm_bytes: hbm.read_bytes + hbm.written_bytes}];
  const longest = operations.reduce((most, each) => Math.max(most, each.own_time_us), 0);
  return operations
    .filter((each) => each.own_time_us > 0 && each.mxu_macs + each.vector_ops > 0)
    .map((each) => {
      const ops = each.mxu_macs > 0 ? 2 * each.mxu_macs : each.vector_ops;
      const x = ops / each.hbm_bytes;
      const y = ops / (each.own_time_us / 1e6) / report.topology.chips;
      return {
        x, y, radius: 2.5 + 7 * Math.sqrt(each.own_time_us / longest), colour: colourOf(each.bound),
        lines: [clipped(each.name),
          `${scaled(y, 'op/s')} for ${scaled(each.own_time_us / 1e6, 's')}`,
          isFinite(x) ? `${Number(x.toPrecision(3))} operations a byte` : 'No HBM traffic'],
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

/** @param {PageData} data */
function showRoofline(data) {
  const {roofs} = data;
  const points = roofPoints(data);
  const xs = points.map(({x}) => x).filter(isFinite);
  const left = xs.reduce((a, b) => Math.min(a, b), roofs.vector_ops / roofs.hbm_bytes / 2) / 2;
  const right = xs.reduce((a, b) => Math.max(a, b), roofs.mxu_ops / roofs.hbm_bytes * 2) * 3;
  const bottom = points.reduce((a, {y}) => Math.min(a, y), left * roofs.hbm_bytes * 2) / 2;
  const top = points.reduce((a, {y}) => Math.max(a, y), roofs.mxu_ops) * 2;

  /** @param {string} label @param {string} unit @param {number[][]} ends */
  const roof = (label, unit, ends) => ({
    label, data: ends.map(([x, y]) => ({x, y})), showLine: true, borderWidth: 1.5,
    borderColor: colourOf(unit), backgroundColor: colourOf(unit), pointRadius: 0, pointHitRadius: 0,
  });
  /** @param {number} ops */
  const flat = (ops) => [[ops / roofs.hbm_bytes, ops], [right, ops]];
  new Chart('roofline', {
    type: 'scatter',
    data: {
      datasets: [
        {
          data: points.map(({x, y}) => ({x: Math.min(x, right), y})), clip: 12, borderWidth: 0,
          pointRadius: points.map(({radius}) => radius),
          pointHoverRadius: points.map(({radius}) => radius + 1),
          backgroundColor: points.map(({colour}) => faded(colour, 0.6)),
        },
        roof(`MXU ${scaled(roofs.mxu_ops, 'op/s')}`, 'mxu', flat(roofs.mxu_ops)),
        roof(`Vector ${scaled(roofs.vector_ops, 'op/s')}`, 'vector', flat(roofs.vector_ops)),
        roof(`HBM ${scaled(roofs.hbm_bytes, 'B/s')}`, 'hbm',
          [[left, left * roofs.hbm_bytes], flat(roofs.mxu_ops)[0]]),
      ],
    },
    options: {
      scales: {
        x: decadeAxis('Operations for each HBM byte', left, right, String),
        y: decadeAxis('Operations a second, a chip', bottom, top, (value) => scaled(value, '')),
      },
      plugins: {
        legend: {
          display: true, position: 'bottom', onClick() {},
          labels: {boxWidth: 14, boxHeight: 1, filter: (item) => item.datasetIndex !== 0},
        },
        tooltip: {
          filter: (item, index) => item.datasetIndex === 0 && index === 0,
          callbacks: {label: (item) => points[item.dataIndex].lines},
        },
      },
    },
  });
}
