/** The magic of the shipped localnet and testnet configs. */
const TEST_MAGIC = '594fe0f3';
const MAINNET_MAGIC = '5f5b3cf5';

/** Asch allows eight characters. A genesis id has at least fifteen. */
export const isMagic = (name: string): boolean => name.length <= 8;

/** The magic that Asch ships for a node's `net`. An operator may have changed it. */
export const shippedMagic = (net: string | undefined): string =>
  net === 'mainnet' ? MAINNET_MAGIC : TEST_MAGIC;

/**
 * The magic that a node is taken to have. A node tells its magic only in answer to a wrong one,
 * and 1.4 then bans every peer at the caller's address, so it is never asked. The configured magic
 * is believed, unless it is the one shipped for another `net` than the node's.
 */
export function magicOf(net: string | undefined, configured: string | undefined): string {
  const isShipped = configured === TEST_MAGIC || configured === MAINNET_MAGIC;
  return configured === undefined || isShipped ? shippedMagic(net) : configured;
}
