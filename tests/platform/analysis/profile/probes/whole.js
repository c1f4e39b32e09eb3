'use strict';

{
  /** @param {string} id */
  const plotted = (id) => {
    const chart = Chart.getChart(id);
    return chart ? chart.data.datasets[0].data.length : 0;
  };
  /** @param {string} type @param {number} pixel */
  const point = (type, pixel) => timeline.box.dispatchEvent(new PointerEvent(type,
    {bubbles: true, clientX: timeline.box.getBoundingClientRect().left + pixel}));

  /**
   * The tooltip of a row's first bar.
   * @param {string} row @param {boolean} isWait
   */
  const hover = (row, isWait) => {
    const index = timeline.bars.findIndex(({y, span}) => y === row && span.isWait === isWait);
    const {tooltip} = timeline.barChart;
    if (index < 0 || !tooltip) return [];
    tooltip.setActiveElements([{datasetIndex: 0, index}], {x: 0, y: 0});
    return tooltip.body.flatMap(({lines}) => lines);
  };

  const tooltips = {copy: hover('dma0', false), wait: hover('scalar', true)};
  const {roofs} = pageData;
  const byTime = operationNames();
  all('#operations th')[0].click();
  const {left, width} = timeline.barChart.chartArea;
  point('pointerdown', left + width / 4);
  point('pointermove', left + width / 2);
  point('pointerup', left + width / 2);
  tell({
    title: document.title,
    verdict: byId('verdict').innerText,
    tooltips,
    by_time: byTime,
    by_name: operationNames(),
    scripts_in_main: all('main script, main img').length,
    dots: plotted('roofline'),
    links: plotted('links'),
    bars: timeline.bars.length,
    zoomed_share: (timeline.to - timeline.from) / timeline.cycles,
    text: document.body.innerText,
    overflows: all('html, .scroll, section, td').filter(
      (box) => box.scrollWidth > box.clientWidth + 1).length,
    dots_above_the_roof: roofPoints(pageData).filter(
      ({x, y}) => y > 1.000001 * Math.min(roofs.mxu_ops, x * roofs.hbm_bytes)).length,
    highest: Object.fromEntries(timeline.levels.map(
      ({level}) => [level.name, Math.max(...level.thousandths) / 1000])),
  });
}
