'use strict';

// Runs after the page's own scripts, uses the page as a reader would, and notes what it shows.
{
  /** @param {string} selector */
  const all = (selector) => /** @type {HTMLElement[]} */ ([...document.querySelectorAll(selector)]);
  const names = () => all('#operations td:first-child').map((cell) => cell.innerText.trim());
  /** @param {string} id */
  const plotted = (id) => {
    const chart = Chart.getChart(id);
    return chart ? chart.data.datasets[0].data.length : 0;
  };
  /** @param {string} type @param {number} pixel */
  const point = (type, pixel) => timeline.box.dispatchEvent(new PointerEvent(type,
    {bubbles: true, clientX: timeline.box.getBoundingClientRect().left + pixel}));

  const byTime = names();
  all('#operations th')[0].click();
  const {left, width} = timeline.barChart.chartArea;
  point('pointerdown', left + width / 4);
  point('pointermove', left + width / 2);
  point('pointerup', left + width / 2);
  const seen = {
    title: document.title,
    verdict: byId('verdict').innerText,
    by_time: byTime,
    by_name: names(),
    scripts_in_main: all('main script, main img').length,
    dots: plotted('roofline'),
    links: plotted('links'),
    bars: timeline.bars.length,
    zoomed_share: (timeline.to - timeline.from) / timeline.cycles,
  };
  // In hexadecimal, which the browser's dump of the page leaves as it is.
  document.body.textContent = 'seen:' + Array.from(new TextEncoder().encode(JSON.stringify(seen)),
    (byte) => byte.toString(16).padStart(2, '0')).join('');
}
