#!/usr/bin/env node
import { launch } from "../dist/binary.js";

launch("gates", 2);
