'use strict';

/** @type {PageData} */
const pageData = JSON.parse(byId('data').textContent || '');
showSummary(pageData);
showCauses(pageData.report);
showCollectives(pageData.report);
showMemories(pageData.report);
showFaults(pageData.report);
showLinks(pageData.report);
showRoofline(pageData);
const timeline = new Timeline(pageData);
const occurrences = new Occurrences(pageData, timeline);
showOperations(pageData.report, (region, row) => occurrences.pick(region, row));
