'use strict';

{
  const chart = Chart.getChart('designs');
  const axes = chart ? [chart.scales.x, chart.scales.y] : [];
  const labels = axes.flatMap(({ticks}) => ticks.map(({label}) => label));
  tell({
    heading: all('header')[0].innerText,
    outcomes: all('#designs-table td:last-child').map((cell) => cell.innerText),
    overflow_px: all('.scroll')[0].scrollWidth - all('.scroll')[0].clientWidth,
    repeated_ticks: labels.length - new Set(labels).size,
    time_axis_share: chart ? 1 - axes[0].min / axes[0].max : 0,
  });
}
