'use strict';
/* exported showLinks */

/**
 * Where each direction points on the page, in degrees. z is drawn as depth.
 * @type {Amounts}
 */
const ANGLES = {x_plus: 0, x_minus: 180, y_plus: 90, y_minus: 270, z_plus: 315, z_minus: 135};
const HEAT = [[228, 232, 237], [166, 132, 200], [66, 28, 110]];
const LINKS_PIXELS = 340;
const NAMED_DEAD_LINKS = 8;

/** @param {number} heat From 0 to 1. */
function heatColour(heat) {
  const position = heat * (HEAT.length - 1);
  const step = Math.min(Math.floor(position), HEAT.length - 2);
  const mixed = HEAT[step].map((low, i) => low + (HEAT[step + 1][i] - low) * (position - step));
  return `rgb(${mixed.map(Math.round).join()})`;
}

/**
 * Its coordinates.
 * @param {number[]} shape @param {number} chip
 */
function placeOf(shape, chip) {
  const [, height = 1, depth = 1] = shape;
  return [Math.floor(chip / depth / height), Math.floor(chip / depth) % height, chip % depth];
}

/** @param {number[]} shape @param {number} chip @param {string} direction */
function linkName(shape, chip, direction) {
  return `${direction} of chip ${chip} (${placeOf(shape, chip).slice(0, shape.length).join(', ')})`;
}

/** @param {RunReport} report */
function deadLinksOf({faults}) {
  return (faults ? faults.list : []).filter(({kind}) => kind === 'dead_link')
    .map(({place}) => ({chip: place.chip, direction: place.link || ''}));
}

/**
 * Where to draw a link, at this distance from its chip. Neighbours are 1 apart.
 * @param {number[]} shape @param {number} chip @param {string} direction @param {number} distance
 */
function linkPoint(shape, chip, direction, distance) {
  const [x, y, z] = placeOf(shape, chip);
  const angle = ANGLES[direction];
  return {
    x: x + distance * Math.cos(angle * Math.PI / 180),
    y: y + distance * Math.sin(angle * Math.PI / 180),
    z, angle, label: linkName(shape, chip, direction),
  };
}

/** @param {RunReport} report */
function linksHint(report) {
  const {links, topology: {shape}} = report;
  const [hottest] = links.busiest;
  const dead = deadLinksOf(report).map(({chip, direction}) => linkName(shape, chip, direction));
  return [
    `${links.count.toLocaleString('en')} links carried ${scaled(links.carried_bytes, 'B')}, and ` +
      `were busy ${percent(links.utilisation)} of the time.`,
    hottest && `The hottest is ${linkName(shape, hottest.chip, hottest.direction)}, at ` +
      `${percent(hottest.utilisation)}.`,
    dead.length > 0 && 'Dead in both directions, and crossed out: ' +
      dead.slice(0, NAMED_DEAD_LINKS).join(', ') + (dead.length > NAMED_DEAD_LINKS ? ', …' : '.'),
    `Each stroke is a link leaving a chip${shape[2] > 1 ? '; those along z slant' : ''}.`,
  ].filter(Boolean).join(' ');
}

/** @param {RunReport} report */
function showLinks(report) {
  const {links, topology} = report;
  byId('links-section').hidden = links.count === 0;
  if (links.count === 0) return;
  const [width, height = 1, depth = 1] = topology.shape;
  const most = links.each.utilisation.reduce((a, b) => Math.max(a, b));
  byId('links-hint').textContent = linksHint(report);
  byId('links-scale').style.background =
    `linear-gradient(to right, ${[0, 0.5, 1].map(heatColour)})`;
  byId('links-most').textContent = `${percent(most)} busy`;

  const plane = /** @type {HTMLSelectElement} */ (byId('plane'));
  plane.hidden = depth === 1;
  plane.append(...Array.from({length: depth}, (_, z) => new Option(`z = ${z}`)));
  plane.selectedIndex = links.each.chip[links.each.utilisation.indexOf(most)] % depth;

  // Square cells, so that strokes meet.
  const cell = Math.min(LINKS_PIXELS / Math.max(width, height), 120);
  const margin = 44;
  Object.assign(byId('links-plot').style,
    {width: `${cell * width + margin}px`, height: `${cell * height + margin}px`, margin: 'auto'});
  /** @param {string} text @param {number} length */
  const axis = (text, length) => ({
    min: -0.5, max: length - 0.5, reverse: text === 'y', title: {display: true, text},
    grid: {display: false}, ticks: {autoSkip: false, maxRotation: 0, precision: 0},
    /** @param {import('chart.js').Scale} scale */
    afterBuildTicks(scale) {
      const stride = Math.ceil(24 / cell);
      scale.ticks =
        Array.from({length: Math.ceil(length / stride)}, (_, i) => ({value: i * stride}));
    },
    /** @param {import('chart.js').Scale} scale */
    afterFit(scale) {
      Object.assign(scale, {paddingLeft: 0, paddingRight: 0, paddingTop: 0, paddingBottom: 0},
        text === 'x' ? {height: margin} : {width: margin});
    },
  });
  // A link is a stroke from its chip, halfway to the neighbour that it sends to.
  const strokes = links.each.chip.map((chip, i) => {
    const point = linkPoint(topology.shape, chip, links.each.direction[i], 0.29);
    const load = links.each.utilisation[i];
    return {...point, load, label: `${point.label}: ${percent(load)}`};
  });
  const crosses = deadLinksOf(report).map(({chip, direction}) => {
    const point = linkPoint(topology.shape, chip, direction, 0.45);
    return {...point, label: `${point.label}: dead`};
  });
  const chart = new Chart('links', {
    type: 'scatter',
    data: {datasets: []},
    options: {
      scales: {x: axis('x', width), y: axis('y', height)},
      plugins: {
        tooltip: {
          callbacks: {
            label: ({raw}) => /** @type {{label: string}} */ (raw).label,
          },
        },
      },
    },
  });
  const draw = () => {
    const shown = strokes.filter(({z}) => z === plane.selectedIndex);
    const stroke = Math.min(Math.max(cell * 0.13, 1.5), 6);
    chart.data.datasets = [{
      data: shown, pointStyle: 'line', pointRadius: cell * 0.16, pointHoverRadius: cell * 0.16,
      borderWidth: stroke, hoverBorderWidth: stroke * 1.4,
      pointRotation: shown.map(({angle}) => angle),
      borderColor: shown.map(({load}) => heatColour(share(load, most))),
    }, {
      data: crosses.filter(({z}) => z === plane.selectedIndex), pointStyle: 'crossRot', order: -1,
      pointRadius: 2 * stroke + 3, pointHoverRadius: 2 * stroke + 3, clip: 16, borderWidth: 2.5,
      borderColor: FAULT_COLOUR,
    }];
    chart.update();
  };
  plane.onchange = draw;
  draw();
}
