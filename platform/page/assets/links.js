'use strict';
/* exported showLinks */

/** Where each direction points on the page, in degrees. z is drawn as depth. */
const DIRECTIONS = [
  {name: 'x+', angle: 0}, {name: 'x−', angle: 180},
  {name: 'y+', angle: 90}, {name: 'y−', angle: 270},
  {name: 'z+', angle: 315}, {name: 'z−', angle: 135},
];
const HEAT = [[228, 232, 237], [166, 132, 200], [66, 28, 110]];
const LINKS_PIXELS = 340;

/** @param {number} heat From 0 to 1. */
function heatColour(heat) {
  const position = heat * (HEAT.length - 1);
  const step = Math.min(Math.floor(position), HEAT.length - 2);
  const mixed = HEAT[step].map((low, i) => low + (HEAT[step + 1][i] - low) * (position - step));
  return `rgb(${mixed.map(Math.round).join()})`;
}

/**
 * Each link is a stroke from its chip, halfway to the neighbour that it sends to.
 * @param {PageData} data @param {number} z
 */
function linksOfPlane({report, link_loads: loads}, z) {
  const {chips, shape} = report.topology;
  const [, height = 1, depth = 1] = shape;
  const links = [];
  for (let chip = z; chip < chips; chip += depth) {
    const place = [Math.floor(chip / depth / height), Math.floor(chip / depth) % height, z];
    for (const [direction, {name, angle}] of DIRECTIONS.entries()) {
      const load = loads[chip * DIRECTIONS.length + direction] / 1000;
      if (load < 0) continue;
      links.push({
        x: place[0] + 0.29 * Math.cos(angle * Math.PI / 180),
        y: place[1] + 0.29 * Math.sin(angle * Math.PI / 180),
        angle, load, label: `Chip ${chip} (${place.slice(0, shape.length).join(', ')}) ${name}`,
      });
    }
  }
  return links;
}

/** @param {PageData} data */
function showLinks(data) {
  const {links, topology} = data.report;
  byId('links-section').hidden = links.count === 0;
  if (links.count === 0) return;
  const [width, height = 1, depth = 1] = topology.shape;
  const most = data.link_loads.reduce((a, b) => Math.max(a, b), 1);
  byId('links-hint').textContent = `${links.count.toLocaleString('en')} links carried ` +
    `${scaled(links.carried_bytes, 'B')}, and were busy ${percent(links.utilisation)} of the ` +
    `time. Each stroke is a link leaving a chip${depth > 1 ? '; those along z slant' : ''}.`;
  byId('links-scale').style.background =
    `linear-gradient(to right, ${[0, 0.5, 1].map(heatColour)})`;
  byId('links-most').textContent = `${percent(most / 1000)} busy`;

  const plane = /** @type {HTMLSelectElement} */ (byId('plane'));
  plane.hidden = depth === 1;
  plane.append(...Array.from({length: depth}, (_, z) => new Option(`z = ${z}`)));
  const busiest = Math.max(data.link_loads.indexOf(most), 0);
  plane.selectedIndex = Math.floor(busiest / DIRECTIONS.length) % depth;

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
  /** @type {ReturnType<typeof linksOfPlane>} */
  let shown = [];
  const chart = new Chart('links', {
    type: 'scatter',
    data: {datasets: []},
    options: {
      scales: {x: axis('x', width), y: axis('y', height)},
      plugins: {
        tooltip: {
          callbacks: {
            label: ({dataIndex}) => `${shown[dataIndex].label}: ${percent(shown[dataIndex].load)}`,
          },
        },
      },
    },
  });
  const draw = () => {
    shown = linksOfPlane(data, plane.selectedIndex);
    const stroke = Math.min(Math.max(cell * 0.13, 1.5), 6);
    chart.data.datasets = [{
      data: shown, pointStyle: 'line', pointRadius: cell * 0.16, pointHoverRadius: cell * 0.16,
      borderWidth: stroke, hoverBorderWidth: stroke * 1.4,
      pointRotation: shown.map(({angle}) => angle),
      borderColor: shown.map(({load}) => heatColour(load * 1000 / most)),
    }];
    chart.update();
  };
  plane.onchange = draw;
  draw();
}
