'use strict';
/* exported showLinks */

/**
 * Where each direction points on the page, in degrees. z is drawn as depth.
 * @type {Amounts}
 */
const ANGLES = {x_plus: 0, x_minus: 180, y_plus: 90, y_minus: 270, z_plus: 315, z_minus: 135};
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
 * @param {RunReport} report @param {number} z
 */
function linksOfPlane({topology: {shape}, links: {each}}, z) {
  const [, height = 1, depth = 1] = shape;
  return each.chip.flatMap((chip, i) => {
    if (chip % depth !== z) return [];
    const place = [Math.floor(chip / depth / height), Math.floor(chip / depth) % height, z];
    const angle = ANGLES[each.direction[i]];
    return [{
      x: place[0] + 0.29 * Math.cos(angle * Math.PI / 180),
      y: place[1] + 0.29 * Math.sin(angle * Math.PI / 180),
      angle, load: each.utilisation[i],
      label: `Chip ${chip} (${place.slice(0, shape.length).join(', ')}) ${each.direction[i]}`,
    }];
  });
}

/** @param {RunReport} report */
function showLinks(report) {
  const {links, topology} = report;
  byId('links-section').hidden = links.count === 0;
  if (links.count === 0) return;
  const [width, height = 1, depth = 1] = topology.shape;
  const most = links.each.utilisation.reduce((a, b) => Math.max(a, b));
  byId('links-hint').textContent = `${links.count.toLocaleString('en')} links carried ` +
    `${scaled(links.carried_bytes, 'B')}, and were busy ${percent(links.utilisation)} of the ` +
    `time. Each stroke is a link leaving a chip${depth > 1 ? '; those along z slant' : ''}.`;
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
    shown = linksOfPlane(report, plane.selectedIndex);
    const stroke = Math.min(Math.max(cell * 0.13, 1.5), 6);
    chart.data.datasets = [{
      data: shown, pointStyle: 'line', pointRadius: cell * 0.16, pointHoverRadius: cell * 0.16,
      borderWidth: stroke, hoverBorderWidth: stroke * 1.4,
      pointRotation: shown.map(({angle}) => angle),
      borderColor: shown.map(({load}) => heatColour(share(load, most))),
    }];
    chart.update();
  };
  plane.onchange = draw;
  draw();
}
