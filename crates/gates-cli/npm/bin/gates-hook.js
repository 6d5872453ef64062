#!/usr/bin/env node
import { launch } from "../dist/binary.js";

// Some clients take a hook's exit 2 for a block, which would trap the agent.
launch("gates-hook", 1);
