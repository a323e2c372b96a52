export interface Claimant {
  claim: string;
  uid: string;
  createdAt: string;
}

/**
 * Who owns each scale-set label. The owner keeps it for as long as it asks for it; then the oldest set that asks
 * gets it. Decisions are made here, in one step, so gateways that reconcile side by side cannot both win.
 */
export class LabelClaims {
  readonly #claimants = new Map<string, Claimant>();
  readonly #setsByClaim = new Map<string, Set<string>>();
  /** The owner's uid, by claim. */
  readonly #owners = new Map<string, string>();

  /** Restores an earlier decision, from a stored verdict. */
  remember(set: string, claim: string, uid: string): void {
    const claimant = this.#claimants.get(set);
    if (claimant?.claim === claim && claimant.uid === uid && !this.#owners.has(claim)) this.#owners.set(claim, uid);
  }

  /** Records what a set now asks for, and gives the other sets whose standing may have changed with it. */
  update(set: string, now: Claimant | undefined): string[] {
    const before = this.#claimants.get(set);
    if (before?.claim === now?.claim && before?.uid === now?.uid) return [];
    const rivals = before && this.#setsByClaim.get(before.claim);
    rivals?.delete(set);
    this.#claimants.delete(set);
    if (before && rivals?.size === 0) this.#setsByClaim.delete(before.claim);
    const freed = before && this.#owners.get(before.claim) === before.uid && this.#owners.delete(before.claim);
    const affected = freed ? [...(rivals ?? [])] : [];
    if (now) {
      this.#claimants.set(set, now);
      this.#setsByClaim.getOrInsert(now.claim, new Set()).add(set);
    }
    return affected;
  }

  /** What the set asks for, and the key of the set that has it. */
  standing(set: string): { claim: string; owner: string } | undefined {
    const claim = this.#claimants.get(set)?.claim;
    if (claim === undefined) return undefined;
    const rivals = [...(this.#setsByClaim.get(claim) ?? [])].map((key) => ({
      key,
      ...(this.#claimants.get(key) as Claimant),
    }));
    const owner =
      rivals.find(({ uid }) => uid === this.#owners.get(claim)) ??
      rivals.reduce((a, b) => (`${a.createdAt} ${a.key}` < `${b.createdAt} ${b.key}` ? a : b));
    this.#owners.set(claim, owner.uid);
    return { claim, owner: owner.key };
  }
}
