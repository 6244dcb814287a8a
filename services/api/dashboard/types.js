// The shapes of the API's answers that the views use. /v1/openapi.json has them in full.

/**
 * @typedef {{crawl: string, iteration: number, state: string, found: number, queued: number, crawled: number, processed: number,
 *   skipped: number, stuck: number, reparsing?: boolean, limited?: boolean, cursor?: number|string, started_by?: string,
 *   started?: string, ended?: string, deadline?: string}} Status
 * @typedef {{state: string, cron?: string, timezone?: string, next?: string}} Schedule
 * @typedef {Status & {schedule: Schedule, types: string[], parked: number, lag?: Record<string, number>, lag_error?: string}} Overview
 * @typedef {{url: string, iteration: number, state: string, reason?: string, kind?: string, status?: number, depth: number,
 *   parent?: string, attempts?: number, updated?: string}} URLRecord
 * @typedef {{type: string, kind: string, field: string, detail?: string, fix?: string, blocks?: boolean, at_start?: boolean,
 *   count: number, samples: string[], last_seen: string}} Report
 * @typedef {{name: string, parked: number, pace: number, limit: number, ceiling: number, paused_until?: string,
 *   requests: number, refusals: number}} Host
 * @typedef {{fetched_at: string, iteration: number, status: number, content_type?: string, size: number, changed: boolean,
 *   collected?: boolean}} Version
 * @typedef {{bottleneck: string, reason: string, stages: {name: string, capacity: number, used: number}[], impossible?: boolean,
 *   counts?: {fetchers: number, parsers: number, sinks: number, slots_flag: number, parsers_flag: number}, notes: string[]}} Advice
 * @typedef {Record<string, unknown> & {page_url: string, fetched_at: string}} Row
 * @typedef {{change: string, type: string, fields?: string[], old?: Row, new?: Row}} Change
 *
 * @typedef {object} Place What a view is told of where it is.
 * @property {string} crawl
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Ends when the operator leaves the view.
 */

export {};
