'use strict';
/* exported colourOf, faded, byId, element, dot, fillStack, sum, share, percent, scaled, duration,
   clipped, microseconds, binary, operationLabel, addRow, GRID_COLOUR, FAULT_COLOUR */

const GRID_COLOUR = '#eef0f3';
const FAULT_COLOUR = '#c8553d';

Object.assign(Chart.defaults,
  {animation: false, maintainAspectRatio: false, color: '#6b7785', borderColor: GRID_COLOUR});
Object.assign(Chart.defaults.font, {family: 'Inter, system-ui, sans-serif', size: 11});
Chart.defaults.scale.grid.drawBorder = false;
Chart.defaults.plugins.legend.display = false;
Chart.defaults.plugins.tooltip.displayColors = false;

/** @type {Record<string, string>} */
const COLOURS = {
  mxu: '#3f74b5',
  vector: '#4aa58a',
  dma: '#e0a03c',
  hbm: '#e0a03c',
  links: '#9469b8',
  scalar: '#7d8b99',
  sync: '#cf6f66',
  vmem: '#79b4d2',
  cmem: '#b5a276',
  operations: '#52606d',
};

/** @param {string} unit */
function colourOf(unit) {
  return COLOURS[unit] || '#b9c1ca';
}

/** @param {string} colour "#rrggbb" @param {number} opacity */
function faded(colour, opacity) {
  return colour + Math.round(255 * opacity).toString(16).padStart(2, '0');
}

/** @param {string} id */
function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * Strings become text nodes, so that no name can turn into markup.
 * @param {string} tag @param {string} className @param {...(string|Node)} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * Cells from `firstNumber` on are aligned as numbers.
 * @param {HTMLElement} table @param {number} firstNumber @param {(string|Node)[]} cells
 */
function addRow(table, firstNumber, cells, tag = 'td') {
  return table.appendChild(element('tr', '',
    ...cells.map((cell, i) => element(tag, i < firstNumber ? 'text' : '', cell))));
}

/** @param {string} colour */
function dot(colour) {
  const made = element('span', 'dot');
  made.style.background = colour;
  return made;
}

/**
 * @param {HTMLElement} bar
 * @param {{name: string, amount: number, colour: string}[]} parts
 * @param {number} whole
 */
function fillStack(bar, parts, whole) {
  for (const {name, amount, colour} of parts) {
    const part = element('span', '');
    part.title = name;
    part.style.width = `${100 * share(amount, whole)}%`;
    part.style.background = colour;
    bar.append(part);
  }
  return bar;
}

/** @param {Amounts} amounts */
function sum(amounts) {
  return Object.values(amounts).reduce((a, b) => a + b, 0);
}

/** @param {number} part @param {number} whole */
function share(part, whole) {
  return whole > 0 ? part / whole : 0;
}

/** @param {number} fraction */
function percent(fraction, decimals = 1) {
  return `${(100 * fraction).toFixed(decimals)}%`;
}

/**
 * "4.29 GB".
 * @param {number} value
 * @param {string} unit
 */
function scaled(value, unit, digits = 3) {
  const prefixes = ['p', 'n', 'µ', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
  const rounded = Number(value.toPrecision(digits));
  const power = rounded > 0 ? Math.min(Math.max(Math.floor(Math.log10(rounded) / 3), -4), 6) : 0;
  const number = Number((rounded / 1000 ** power).toPrecision(digits));
  return `${number} ${prefixes[power + 4]}${unit}`.trim();
}

/** @param {number} us */
function microseconds(us, digits = 3) {
  return scaled(us / 1e6, 's', digits);
}

/**
 * "1.5 GiB".
 * @param {number} bytes
 */
function binary(bytes) {
  const power = Math.min(Math.max(Math.floor(Math.log2(bytes / 999.5) / 10) + 1, 0), 4);
  const unit = ['B', 'KiB', 'MiB', 'GiB', 'TiB'][power];
  return `${Number((bytes / 1024 ** power).toPrecision(3))} ${unit}`;
}

/** @param {RunReport} report @param {number} cycles */
function duration(report, cycles, digits = 3) {
  return scaled(cycles / report.chip.core.clock_mhz / 1e6, 's', digits);
}

/**
 * Keeps the end, which is the telling part of a scoped name.
 * @param {string} name
 */
function clipped(name, length = 60) {
  return name.length > length ? `…${name.slice(1 - length)}` : name;
}

/**
 * Its name, with what tells it from others even if that is only a number.
 * @param {Region} region
 */
function operationLabel({name, kind, shapes, detail, source}) {
  const facts = [kind, shapes || detail, source].filter(Boolean).join(' · ');
  return element('span', 'operation',
    element('span', 'name', clipped(name)), ' ', element('span', 'soft', facts));
}
